-- How late the events of the last five minutes' inserts were, and how many rejected lines are kept.
WITH now64(6, 'UTC') - INTERVAL 5 MINUTE AS lately
SELECT
    quantileOrNull(0.5)(dateDiff('millisecond', occurred_at, ingested_at)) / 1000 AS median_lag,
    maxOrNull(dateDiff('millisecond', occurred_at, ingested_at)) / 1000 AS longest_lag,
    (SELECT count() FROM rejects FINAL WHERE NOT mended) AS rejects
FROM events
WHERE NOT is_context AND ingested_at > lately
    AND (hour, job) IN (SELECT hour, job FROM events WHERE NOT is_context GROUP BY hour, job
        HAVING max(ingested_at) > lately)
