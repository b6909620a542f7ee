-- The verdict rows that every command, page and alert reads. Absent text is ''.
SELECT
    job,
    tenant,
    fromUnixTimestamp64Micro(summaries.slot, 'UTC') AS slot,
    status,
    if(status = 'paused', '', own_reason) AS reason,
    run_id,
    if(has_run, summaries.attempt, NULL) AS attempt,
    last_stage,
    next_stage,
    error_code,
    flags,
    summary,
    error_message,
    produced AS count,
    if(has_run, fromUnixTimestamp64Micro(summaries.began_at, 'UTC'), NULL) AS began_at,
    if(has_run, fromUnixTimestamp64Micro(summaries.last_at, 'UTC'), NULL) AS last_event_at,
    fromUnixTimestamp64Micro(summaries.rests_on, 'UTC') AS rests_on,
    status IN ('missed', 'timed_out', 'failed') AS needs_action,
    run_ids,
    version AS policy_version,
    own_row
FROM summaries
WHERE is_chosen(tenant, {tenants:Array(String)})
    AND is_chosen(last_stage, {stages:Array(String)})
    AND is_chosen(status, {statuses:Array(String)})
    AND (empty({runs:Array(String)}) OR hasAny({runs:Array(String)}, run_ids))
