-- The partitions of `events` that hold something stored after --known-at. Reads a projection.
SELECT DISTINCT toString(toYYYYMM(hour))
FROM events
WHERE NOT is_context
GROUP BY hour
HAVING NOT was_known(max(ingested_at))
