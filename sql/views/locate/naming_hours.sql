-- The hours, however far away, in which `scheduled_for` names a day of the window. Reads a projection.
SELECT DISTINCT hour, job
FROM
(
    SELECT hour, toString(job) AS job, named_day(scheduled_for) AS day
    FROM events
    WHERE NOT is_context AND toDate32(scheduled_for) IS NOT NULL AND toUnixTimestamp64Micro(hour) <= {at:Int64}
        AND events.job IN (SELECT job FROM scope)
    GROUP BY hour, events.job, toDate32(scheduled_for)
) AS naming
INNER JOIN scope USING (job)
WHERE day > since - 86400000000 AND day <= until
