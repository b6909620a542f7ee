-- The hours that may hold events of a page or of those after it, and when their lines were stored. Reads projections.
SELECT hour, toString(job) AS job, min(ingested_at) AS first_stored_at, max(ingested_at) AS last_stored_at,
    count() AS lines
FROM events
WHERE is_chosen(events.job, {jobs:Array(String)})
    AND hour BETWEEN toStartOfHour({since:DateTime64(6, 'UTC')}) AND {until:DateTime64(6, 'UTC')}
    AND (empty({runs:Array(String)}) OR (hour, events.job) IN hours_of_runs)
GROUP BY hour, events.job
HAVING last_stored_at >= {ingested_since:DateTime64(6, 'UTC')}
