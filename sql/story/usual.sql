-- How long each told row's job usually takes for its tenant, as a whole (stage '') and stage by stage: the median
-- of the last ten attempts that succeeded before the row began. Only the job's latest active hours are read: as
-- many as eleven attempts can touch, and at most 48.
WITH
    readers AS
    (
        SELECT number, job, tenant AS reader, ifNull(row_began_at, slot_at) AS before, timeout FROM told
    ),
    hours AS
    (
        SELECT
            arrayJoin(arraySlice(arrayFilter(h -> toUnixTimestamp(h) <= this_hour * 3600, active), -reach)) AS hour,
            job
        FROM
        (
            SELECT DISTINCT
                job, intDiv(before, 3600000000) AS this_hour,
                least(11 * (intDiv(timeout, 3600000000) + 2), 48) AS reach
            FROM readers
        ) AS beginnings
        INNER JOIN
        (
            SELECT job, arraySort(groupArray(hour)) AS active
            FROM
            (
                SELECT toString(job) AS job, hour FROM events
                WHERE NOT is_context AND job IN (SELECT job FROM told) GROUP BY events.job, hour
            )
            GROUP BY job
        ) AS activity USING (job)
    ),
    streams AS
    (
        -- A shared run's start and end name no tenant, and serve every tenant that has events of its own in it.
        SELECT
            job, reader,
            arrayCompact(arraySort(
                groupArray((toUnixTimestamp64Micro(occurred_at), step, toString(stage), tenant)))) AS steps
        FROM
        (
            SELECT
                toString(job) AS job, tenant, run_id, occurred_at, stage,
                indexOf(['run_started', 'stage_finished', 'run_failed', 'run_succeeded'], event) AS step
            FROM events
            WHERE NOT is_context AND (hour, job) IN hours AND step > 0
                AND (tenant = '' OR tenant IN (SELECT tenant FROM told))
                AND was_known(ingested_at)
        ) AS earlier
        INNER JOIN (SELECT DISTINCT job, reader, arrayJoin([reader, '']) AS tenant FROM readers) AS wanted
            USING (job, tenant)
        WHERE run_id != '' OR tenant = reader
        GROUP BY job, reader, run_id
    ),
    successes AS
    (
        SELECT
            job, reader,
            arraySort(groupArray((attempt[-1].1, arrayPushBack(
                arrayFilter(length -> length.1 != '',
                    arrayZip(arrayMap(s -> if(s.2 = 2, s.3, ''), attempt), arrayDifference(attempt.1))),
                ('', attempt[-1].1 - attempt[1].1))))) AS timed
        FROM
        (
            SELECT
                job, reader, arrayJoin(arraySplit(s -> s.2 = 1, steps)) AS piece,
                arraySlice(piece, 1, indexOf(piece.2, 4)) AS attempt
            FROM streams
        )
        WHERE attempt[1].2 = 1 AND NOT has(attempt.2, 3) AND has(attempt.4, reader)
        GROUP BY job, reader
    )
SELECT number, length.1 AS stage, quantileExactLow(0.5)(length.2) AS usual
FROM readers
INNER JOIN successes USING (job, reader)
ARRAY JOIN arrayFlatten(arraySlice(arrayFilter(t -> t.1 < before, timed), -10).2) AS length
GROUP BY number, stage
