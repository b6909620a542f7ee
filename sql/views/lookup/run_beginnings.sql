-- For each job that knows one of these run ids: when the first and the last of those runs began, and for whom.
SELECT job, min(began_at) AS first_at, max(began_at) AS last_at, groupUniqArray({most:UInt32})(tenant) AS tenants
FROM
(
    SELECT toString(job) AS job, tenant, toUnixTimestamp64Micro(min(occurred_at)) AS began_at
    FROM events
    WHERE NOT is_context AND event != 'run_dispatched' AND run_id IN {runs:Array(String)} AND was_known(ingested_at)
        AND (hour, job) IN hours_of_runs
    GROUP BY events.job, run_id, tenant
    HAVING began_at <= {at:Int64}
)
GROUP BY job
