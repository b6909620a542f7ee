-- The events that set clocks back.
SELECT job, per_tenant, if(per_tenant, tenant, '') AS clock, at, hour, read_from, read_until, slots_from
FROM
(
    SELECT toString(events.job) AS job, tenant, hour, toUnixTimestamp64Micro(occurred_at) AS at
    FROM events
    WHERE NOT is_context AND event != 'run_dispatched'
        AND was_known(ingested_at)
) AS run_events
INNER JOIN (SELECT DISTINCT job, per_tenant, read_from, read_until, slots_from FROM intervals) AS kinds USING (job)
