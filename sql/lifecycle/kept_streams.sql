-- Events without a run id are cut into runs by their neighbours. For each job and tenant whose last such run is
-- open at the cut and may go on, or that names a later slot: where that run begins.
WITH
    instants AS
    (
        SELECT
            toString(job) AS job, tenant,
            toUnixTimestamp64Micro(occurred_at) AS at,
            max(event = 'run_started') AS starts,
            max(event IN ('run_failed', 'run_succeeded')) AS ends,
            max(ifNull(scheduled_for >= {before:DateTime64(6, 'UTC')}, false)) AS names_later
        FROM events
        WHERE NOT is_context AND event != 'run_dispatched' AND run_id = '' AND hour <= {before:DateTime64(6, 'UTC')}
            AND at < transform(events.job, {jobs:Array(String)}, {cuts:Array(Int64)}, {cut:Int64})
        GROUP BY events.job, tenant, occurred_at
    ),
    streams AS
    (
        SELECT
            job, tenant,
            max(at) AS last_at,
            -- A start and an end in one instant leave things as they were.
            if(argMaxIf(starts, at, starts != ends), maxIf(at, starts != ends), maxIf(at, ends) + 1) AS open_from,
            minIfOrNull(at, names_later) AS named_from
        FROM instants
        GROUP BY job, tenant
    ),
    open_from <= last_at AND (
        heard_at > last_at OR last_at >= transform(job, {jobs:Array(String)}, {alive_from:Array(Int64)}, {cut:Int64})
    ) AS may_go_on
SELECT
    cityHash64(job, tenant) AS stream,
    if(may_go_on, least(open_from, ifNull(named_from, open_from)), named_from) AS kept_from
FROM streams
ANY LEFT JOIN
(
    SELECT toString(job) AS job, tenant, toUnixTimestamp64Micro(max(occurred_at)) AS heard_at
    FROM events WHERE NOT is_context GROUP BY events.job, tenant
) AS heard USING (job, tenant)
WHERE kept_from IS NOT NULL
