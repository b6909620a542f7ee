-- Each stretch between one event of a clock and its next. History before the window is read only for a clock
-- that came back from a long silence, to learn when that began.
WITH
    9223372036854775807 AS never,
    near AS
    (
        SELECT job, per_tenant, clock, groupUniqArray(at) AS times, min(at) <= any(slots_from) AS reaches_back
        FROM ticks WHERE (hour, job) IN hours_to_read AND at BETWEEN read_from AND read_until
        GROUP BY job, per_tenant, clock
    ),
    clocks AS (SELECT * FROM lifetimes LEFT JOIN near USING (job, per_tenant, clock)),
    earlier AS
    (
        SELECT job, per_tenant, clock, max(at) AS earlier_at
        FROM ticks
        WHERE job IN (SELECT job FROM clocks WHERE NOT reaches_back AND born_at < read_from AND seen_at >= read_from)
            AND at < read_from
        GROUP BY job, per_tenant, clock
    )
SELECT job, per_tenant, clock, began, ended
FROM
(
    SELECT job, per_tenant, clock,
        arraySort(arrayFilter(at -> at > 0,
            arrayConcat(times, [if(seen_at < read_from, seen_at, earlier_at), expired_at]))) AS every_time
    FROM clocks LEFT JOIN earlier USING (job, per_tenant, clock)
)
ARRAY JOIN every_time AS began, arrayShiftLeft(every_time, 1, never) AS ended

UNION ALL

-- Until its first event, the job or a listed tenant is counted from `since`, or from when the job was first stored.
SELECT job, per_tenant, clock, counted_from, min(if(born_at > 0, born_at, never))
FROM
(
    SELECT DISTINCT job, per_tenant, counted_from, arrayJoin(if(empty(listed), [''], listed)) AS clock FROM intervals
) AS expected
LEFT JOIN
(
    SELECT job, arrayJoin([tenant, '']) AS clock, first_at AS born_at FROM sightings WHERE NOT is_dispatch
) AS births USING (job, clock)
GROUP BY job, per_tenant, clock, counted_from
