-- The hours around each job's window in which it logged. Reads a projection.
-- Times in this folder and its neighbours are microseconds since 1970.
SELECT hour, job
FROM
(
    SELECT hour, toString(job) AS job, toUnixTimestamp64Micro(hour) AS hour_at
    FROM events
    WHERE NOT is_context AND hour > {first_hour:DateTime64(6, 'UTC')} AND hour <= {last_hour:DateTime64(6, 'UTC')}
    GROUP BY hour, events.job
) AS active
INNER JOIN scope USING (job)
WHERE hour_at > read_from - 3600000000 AND hour_at <= read_until
