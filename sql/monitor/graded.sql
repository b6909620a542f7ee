-- What each verdict means to the monitor.
--   unsettled  time alone may change it, so the next pass judges it again
--   lapsed     healthy now, but it began or ended too late, or used up its attempts, before it succeeded
WITH
    exhausted AS
    (
        SELECT job, tenant, slot
        FROM
        (
            SELECT job, tenant, slot, greatest(sum(failed_count), max(highest_failed)) AS failures
            FROM runs
            WHERE in_window AND NOT is_dispatch AND NOT is_stand_in
            GROUP BY job, tenant, slot
            HAVING failures > 0 AND minIf(last_failure.1, failed_count > 0) <= max(succeeded_at)
        ) AS failing
        ASOF INNER JOIN (SELECT job, valid_from, max_attempts FROM rules WHERE track = '') AS limits
            ON failing.job = limits.job AND slot >= valid_from
        WHERE failures >= max_attempts
    ),
    toUnixTimestamp64Micro(slot) AS slot_at
SELECT
    job, tenant, verdicts.* EXCEPT (job, tenant),
    slot_at < watched_from AS is_past,
    multiIf(
        status = 'healthy', if(
            NOT is_past AND ((is_configured AND has(flags, 'late')) OR (job, tenant, slot_at) IN exhausted),
                'lapsed', 'healthy'),
        status = 'failed', 'bad',
        status = 'paused' OR NOT is_configured, 'ignored',
        needs_action AND NOT (awaits_senders AND job NOT IN (SELECT job FROM job_shippers)), 'bad',
        'unsettled') AS grade
FROM verdicts
INNER JOIN watched_jobs USING (job)
