-- Each job's window in stretches of about `most` events, oldest first. Reads a projection.
WITH
    toUnixTimestamp64Micro(hour) AS hour_at,
    hours AS
    (
        SELECT toString(job) AS job, hour, count() AS size FROM events
        WHERE NOT is_context AND hour >= toStartOfHour(fromUnixTimestamp64Micro(arrayMin({since:Array(Int64)}), 'UTC'))
        GROUP BY events.job, hour
    ),
    running AS
    (
        SELECT job, hour, size, sum(size) OVER (PARTITION BY job ORDER BY hour) - size AS earlier
        FROM hours
        WHERE hour_at + 3600000000 > transform(job, {jobs:Array(String)}, {since:Array(Int64)}, toInt64(0))
            AND hour_at <= transform(job, {jobs:Array(String)}, {until:Array(Int64)}, toInt64(0))
    )
SELECT job, min(hour) AS begins_at, sum(size) AS events
FROM running
GROUP BY job, intDiv(earlier, {most:UInt64})
ORDER BY job, begins_at
