-- What each job's runs are like: how long a good attempt takes, how many attempts there are, and the stages that
-- nearly every good attempt finishes, in their usual order.
WITH
    good AS
    (
        SELECT
            job, count() AS timed, medianExact(seconds) AS usual_seconds, quantileExact(0.99)(seconds) AS slow_seconds,
            max(seconds) AS longest_seconds
        FROM attempts WHERE outcome = 'succeeded' AND seconds > 0 GROUP BY job
    ),
    finished AS
    (
        SELECT job, arraySort(groupArray((finished_at, stage))).2 AS names
        FROM stages
        WHERE stage != ''
            AND (job, tenant, run_id, attempt_started_at) IN (
                SELECT job, tenant, run_id, started_at FROM attempts WHERE outcome = 'succeeded')
        GROUP BY job, tenant, run_id, attempt_started_at
    ),
    staged AS
    (
        SELECT
            job, arraySort(groupArrayIf((place, stage), times >= 0.9 * staged_attempts)).2 AS stages,
            any(staged_attempts) AS with_stages
        FROM
        (
            SELECT job, stage, avg(indexOf(names, stage)) AS place, count() AS times, any(total) AS staged_attempts
            FROM (SELECT *, count() OVER (PARTITION BY job) AS total FROM finished)
            ARRAY JOIN arrayDistinct(names) AS stage
            GROUP BY job, stage
        )
        GROUP BY job
    ),
    named AS
    (
        SELECT
            toString(job) AS job,
            arraySort(groupUniqArray(toFloat64(toUnixTimestamp(assumeNotNull(scheduled_for))))) AS named_slots
        FROM events WHERE NOT is_context AND scheduled_for IS NOT NULL GROUP BY job
    )
SELECT job, most_attempts, timed, usual_seconds, slow_seconds, longest_seconds, stages, with_stages, named_slots
FROM (SELECT job, max(attempts) AS most_attempts FROM runs GROUP BY job) AS tried
ANY LEFT JOIN good USING (job)
ANY LEFT JOIN staged USING (job)
ANY LEFT JOIN named USING (job)
ORDER BY job
