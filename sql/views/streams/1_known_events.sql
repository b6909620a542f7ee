-- The events that exist at the time asked about. A dispatch is no part of a run, so it loses its run id.
SELECT
    job,
    tenant,
    CAST(event = 'run_dispatched', 'Bool') AS is_dispatch,
    if(is_dispatch, '', run_id) AS run,
    CAST(
        (
            toUnixTimestamp64Micro(occurred_at),
            transform(event,
                ['run_started', 'heartbeat', 'stage_finished', 'run_failed', 'run_succeeded'], [1, 2, 3, 4, 5], 0),
            attempt, stage, error_code, toUnixTimestamp64Micro(scheduled_for), tenant, count, error_message
        ) AS $event
    ) AS e
FROM events
WHERE NOT is_context
    AND (hour, job) IN hours_to_read
    AND toUnixTimestamp64Micro(occurred_at) <= {at:Int64}
    AND was_known(ingested_at)
    AND is_chosen(tenant, {only_tenants:Array(String)})
