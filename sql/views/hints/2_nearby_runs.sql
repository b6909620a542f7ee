-- For a missed row: an earlier run that was still going at its slot, and an unscheduled run a whole number of
-- hours away. Both look only as far as every window reads (see `scope`), so the answer is the same in any window.
WITH
    3600000000 AS one_hour,
    neighbours AS
    (
        SELECT
            job, tenant, run_id, unscheduled, times, began_at, clock,
            multiIf(
                succeeded_at > 0, succeeded_at,
                attempt_failed OR succeeded_without_tenant, times[-1],
                greatest(times[-1], least(clock + timeout, {at:Int64}))) AS busy_until,
            arrayJoin(range(
                intDiv(began_at - unscheduled * 15 * one_hour, one_hour),
                intDiv(greatest(busy_until, began_at + unscheduled * 15 * one_hour), one_hour) + 1)) AS hour
        FROM runs
        WHERE NOT is_dispatch AND NOT is_stand_in AND (job, tenant) IN (SELECT job, tenant FROM misses)
    ),
    intDiv(began_at - slot + 24 * one_hour + 60000000, one_hour) - 24 AS hours_off
SELECT
    job, tenant, slot,
    maxIf((began_at, run_id),
        began_at < slot AND busy_until >= slot
        AND arrayExists(at -> at BETWEEN slot - timeout AND if(clock < slot, slot + look_ahead, slot), times)
    ) AS overrun,
    argMinIf(hours_off, (abs(hours_off), began_at),
        unscheduled AND abs(began_at - slot) <= zone_reach AND hours_off != 0
        AND began_at - hours_off * one_hour <= slot + least(grace, 900000000)) AS zone_offset
FROM neighbours
INNER JOIN
(
    SELECT * FROM misses ANY LEFT JOIN (SELECT job, zone_reach, look_ahead FROM scope) AS reach USING (job)
) AS missed USING (job, tenant, hour)
GROUP BY job, tenant, slot
