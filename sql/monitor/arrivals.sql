-- For each job, the events that the last pass cannot have seen:
-- those ingested `since`, and those that lay in its future.
-- An insert is stamped before it becomes visible, so a pass can miss one that is stamped before its cursor.
-- Each pass therefore counts the events up to its cursor, and the next one checks that count.
WITH
    toUnixTimestamp64Micro(occurred_at) AS at,
    toUnixTimestamp64Micro(ingested_at) AS stamp,
    hours AS
    (
        SELECT hour, job, count() AS size, toUnixTimestamp64Micro(max(ingested_at)) AS last_stamp
        FROM events
        WHERE NOT is_context AND (empty({jobs:Array(String)}) OR job IN {jobs:Array(String)})
        GROUP BY hour, job
    ),
    fresh AS
    (
        SELECT
            toString(job) AS job,
            minIfOrNull(occurred_at, at <= {at:Int64} AND (stamp > {since:Int64} OR at > {last_at:Int64})) AS new_from,
            countIf(stamp > {since:Int64}) AS after_last_cursor,
            countIf(stamp > {through:Int64}) AS after_cursor
        FROM events
        WHERE NOT is_context AND (hour, job) IN (
            SELECT hour, job FROM hours
            WHERE last_stamp > {since:Int64}
                OR toUnixTimestamp64Micro(hour) BETWEEN {last_at:Int64} - 3600000000 AND {at:Int64})
        GROUP BY events.job
    )
SELECT job, new_from, total - after_last_cursor AS up_to_last_cursor, total - after_cursor AS up_to_cursor
FROM (SELECT toString(hours.job) AS job, sum(size) AS total FROM hours GROUP BY hours.job) AS totals
ANY LEFT JOIN fresh USING (job)
