-- Each run behind the window's verdicts, once for each of its tenants.
-- Its outcome is that of its success, or else of its last attempt.
SELECT
    job, row_tenant AS tenant, fromUnixTimestamp64Micro(slot_at, 'UTC') AS slot, run_id,
    if(max(succeeded_at) > 0, 'succeeded', argMax(told_attempts.outcome, position)) AS outcome,
    count() AS attempts,
    fromUnixTimestamp64Micro(min(clock), 'UTC') AS began_at,
    fromUnixTimestamp64Micro(max(last_at), 'UTC') AS last_event_at,
    round((max(last_at) - min(clock)) / 1e6, 3) AS seconds
FROM told_attempts
GROUP BY number, job, row_tenant, slot_at, run_id, ordinal
