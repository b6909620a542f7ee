-- The days that `scheduled_for` names in the hours to be read. Calendars have to cover them. Reads a projection.
SELECT job, arraySort(groupArray(assumeNotNull(day))) AS days
FROM
(
    SELECT toString(job) AS job, named_day(scheduled_for) AS day
    FROM events
    WHERE NOT is_context AND (hour, events.job) IN hours_to_read
    GROUP BY events.job, toDate32(scheduled_for)
)
WHERE day > 0
GROUP BY job
