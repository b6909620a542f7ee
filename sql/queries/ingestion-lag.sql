-- How long lines took from the worker to the store, by source, in seconds.
-- A negative lag is a clock that runs ahead. Loading old logs shows as a long one.
WITH round(dateDiff('millisecond', occurred_at, ingested_at) / 1000, 3) AS lag
SELECT
    source, shipper, count() AS lines,
    min(lag) AS least,
    round(toFloat64(quantileTDigest(0.5)(lag)), 1) AS p50,
    round(toFloat64(quantileTDigest(0.95)(lag)), 1) AS p95,
    max(lag) AS most,
    max(occurred_at) AS last_line_at, max(ingested_at) AS last_stored_at
FROM events
GROUP BY source, shipper
ORDER BY p95 DESC, source, shipper
