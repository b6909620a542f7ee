-- The run ids most like one that was asked for, among those of the latest hours and that very one.
WITH hours AS
(
    (
        SELECT hour, job FROM events WHERE NOT is_context AND job IN {jobs:Array(String)}
        GROUP BY hour, job ORDER BY hour DESC LIMIT 500
    )
    UNION ALL
    SELECT hour, job FROM events WHERE cityHash64(run_id) = cityHash64({run:String}) GROUP BY hour, job
)
SELECT run_id, min(occurred_at) AS first_at
FROM events
WHERE NOT is_context AND event != 'run_dispatched' AND run_id != ''
    AND job IN {jobs:Array(String)} AND (hour, job) IN hours
GROUP BY run_id
ORDER BY run_id != {run:String}, ngramDistanceCaseInsensitive(run_id, {run:String}), first_at DESC
LIMIT 200
