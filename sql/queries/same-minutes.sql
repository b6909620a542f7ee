-- What else went wrong in the same minutes, by host and error.
-- It takes in failures, lines logged as errors, runs that went silent for good, and slots that were missed.
-- param around (time): the moment to look around
-- param within (duration, 15m): how far to each side
WITH
    time -> abs(dateDiff('second', time, {around:DateTime64(6, 'UTC')})) <= {within:UInt32} AS is_near,
    logged AS (SELECT * FROM events WHERE is_near(occurred_at)),
    troubles AS
    (
        SELECT
            occurred_at AS at, toString(host) AS host, toString(job) AS job, tenant,
            if(is_context, 'logged', 'failed') AS kind,
            coalesce(nullIf(error_code, ''), nullIf(error_type, ''), leftUTF8(message, 120)) AS error
        FROM logged
        WHERE event = 'run_failed' OR (is_context AND match(lower(level), '^(err|crit|fatal|panic|alert|emerg)'))
        UNION ALL
        SELECT at, host, job, tenant, status, reason
        FROM
        (
            SELECT *, ifNull(last_event_at, slot) AS at FROM verdicts
            WHERE status IN ('missed', 'timed_out') AND is_near(at)
        ) AS absent
        ANY LEFT JOIN
        (
            SELECT toString(job) AS job, run_id, occurred_at AS at, toString(host) AS host FROM logged
        ) AS last_words USING (job, run_id, at)
    )
SELECT
    host, kind, error,
    uniqExact(at, job, tenant) AS times,
    arraySort(groupUniqArray(job)) AS jobs,
    uniqExactIf(tenant, tenant != '') AS tenants,
    min(at) AS first_at,
    max(at) AS last_at
FROM troubles
GROUP BY host, kind, error
ORDER BY first_at, host, kind, error
