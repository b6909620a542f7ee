-- How long each stage takes: the median, the 95th and 99th percentiles and the longest, in seconds.
-- The row `(whole attempt)` times the attempts that succeeded, which is what `timeout` has to allow for.
-- reach: 7d
SELECT
    job, stage, count() AS finished,
    quantileExact(0.5)(seconds) AS p50, quantileExact(0.95)(seconds) AS p95, quantileExact(0.99)(seconds) AS p99,
    max(seconds) AS longest,
    argMax(tenant, (seconds, tenant, run_id)) AS longest_tenant,
    argMax(run_id, (seconds, tenant, run_id)) AS longest_run
FROM
(
    SELECT job, tenant, run_id, stage, seconds, dateDiff('microsecond', attempt_started_at, finished_at) AS place
    FROM stages
    UNION ALL
    SELECT job, tenant, run_id, '(whole attempt)', seconds, toInt64(1e18) FROM attempts WHERE outcome = 'succeeded'
)
WHERE seconds IS NOT NULL
GROUP BY job, stage
ORDER BY job, avg(toFloat64(place))
