-- The runs that began before the horizon and have to stay: they go on after their job's cut, name a later slot,
-- or may still be running.
WITH
    toUnixTimestamp64Micro(occurred_at) AS at,
    transform(job, {jobs:Array(String)}, {cuts:Array(Int64)}, {cut:Int64}) AS cut,
    transform(job, {jobs:Array(String)}, {alive_from:Array(Int64)}, {cut:Int64}) AS alive_from,
    at >= cut OR ifNull(scheduled_for >= {before:DateTime64(6, 'UTC')}, false) AS reaches_over,
    NOT is_context AND event != 'run_dispatched' AND run_id != '' AND hour <= {before:DateTime64(6, 'UTC')} AS is_near
SELECT DISTINCT cityHash64(job, run_id)
FROM events
WHERE is_near AND occurred_at < {before:DateTime64(6, 'UTC')} AND (
    (job, run_id) IN (
        SELECT job, run_id FROM events WHERE is_near AND (reaches_over OR at >= alive_from)
        GROUP BY job, run_id, tenant HAVING max(reaches_over) OR NOT max(event = 'run_succeeded'))
    OR (cityHash64(run_id), job) IN (
        -- Reads a projection.
        SELECT cityHash64(run_id), job FROM events
        WHERE hour > {before:DateTime64(6, 'UTC')}
            AND cityHash64(run_id) IN (SELECT cityHash64(run_id) FROM events WHERE is_near)
        GROUP BY cityHash64(run_id), job))
