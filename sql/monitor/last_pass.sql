-- The last completed pass, and the shippers that it found silent. Reads heads.sql as `heads`.
SELECT
    judged_at, finished_at, holder, allowed_silence_seconds, schedules, rows_judged, oldest_pending_at,
    ingested_through,
    (
        SELECT groupArray(JSONExtractString(evidence, 'summary')) FROM transitions
        WHERE state = 'open' AND (revision, job, tenant, subject) IN (
            SELECT head, job, tenant, subject FROM heads WHERE is_live AND job = '' AND startsWith(subject, 'shipper:'))
    ) AS silent_shippers
FROM passes
ORDER BY revision DESC
LIMIT 1
