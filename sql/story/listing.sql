-- The verdicts as `cronledger runs` lists them for people.
SELECT
    if(toSecond(slot) = 0, formatDateTime(slot, '%F %R'), formatDateTime(slot, '%F %T')) AS shown_slot,
    job, tenant, status, run_id,
    if(status IN ('healthy', 'failed') AND last_event_at > began_at,
        dateDiff('microsecond', began_at, last_event_at), NULL) AS took,
    arrayStringConcat(flags, ', ') AS shown_flags,
    summary
FROM verdicts
ORDER BY slot, job, tenant, run_id, began_at
