-- The hours in which the runs that are asked for logged. Reads a projection.
hours_of_runs AS
(
    SELECT hour, job FROM events
    WHERE cityHash64(run_id) IN (SELECT cityHash64(arrayJoin({runs:Array(String)})))
    GROUP BY hour, job
)
