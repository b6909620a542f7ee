-- Times of ingestion by which ever more lines have been stored: eight times as many from each to the next.
SELECT min(last_stored_at) AS reach
FROM (SELECT last_stored_at, sum(lines) OVER (ORDER BY last_stored_at) AS so_far FROM event_hours)
WHERE so_far >= 100000
GROUP BY floor(log2(so_far) / 3)
ORDER BY reach
