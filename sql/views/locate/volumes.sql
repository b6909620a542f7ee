-- Each job's window in stretches of about `most` events, oldest first. The `pooled` jobs count as one, ''.
-- Reads a projection.
WITH
    toUnixTimestamp64Micro(hour) AS hour_at,
    job_hours AS
    (
        SELECT job, hour, count() AS size FROM events
        WHERE NOT is_context AND is_chosen(job, {pooled:Array(String)})
            AND hour >= toStartOfHour(fromUnixTimestamp64Micro(arrayMin({since:Array(Int64)}), 'UTC'))
        GROUP BY job, hour
    ),
    hours AS
    (
        SELECT if(empty({pooled:Array(String)}), toString(job), '') AS name, hour, sum(size) AS size
        FROM job_hours GROUP BY name, hour
    ),
    running AS
    (
        SELECT name, hour, size, sum(size) OVER (PARTITION BY name ORDER BY hour) - size AS earlier
        FROM hours
        WHERE hour_at + 3600000000 > transform(name, {jobs:Array(String)}, {since:Array(Int64)}, toInt64(0))
            AND hour_at <= transform(name, {jobs:Array(String)}, {until:Array(Int64)}, toInt64(0))
    )
SELECT name AS job, min(hour) AS begins_at, sum(size) AS events
FROM running
GROUP BY name, intDiv(earlier, {most:UInt64})
ORDER BY name, begins_at
