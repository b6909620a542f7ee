-- Verdict rows as JSON, CSV, webhooks and the API give them: what is absent is null, and times are ISO 8601.
SELECT
    job,
    nullIf(source.tenant, '') AS tenant,
    iso_time(source.slot) AS slot,
    status,
    nullIf(source.reason, '') AS reason,
    nullIf(source.run_id, '') AS run_id,
    attempt,
    nullIf(source.last_stage, '') AS last_stage,
    nullIf(source.next_stage, '') AS next_stage,
    nullIf(source.error_code, '') AS error_code,
    flags,
    summary,
    nullIf(source.error_message, '') AS error_message,
    count,
    iso_time(source.began_at) AS began_at,
    iso_time(source.last_event_at) AS last_event_at,
    iso_time(source.rests_on) AS rests_on,
    policy_version
FROM {table:Identifier} AS source
ORDER BY source.slot, job, source.tenant, source.run_id, source.began_at, source.last_event_at
