-- Each attempt behind the window's verdicts. Its outcome is succeeded, failed, incomplete or open.
WITH
    arrayLast(mark -> mark.2 = 'failed', marks) AS failure,
    least(told_attempts.ended_at, last_at) AS until
SELECT
    job, row_tenant AS tenant, fromUnixTimestamp64Micro(slot_at, 'UTC') AS slot, run_id, attempt, outcome,
    fromUnixTimestamp64Micro(clock, 'UTC') AS started_at,
    if(outcome = 'open', NULL, fromUnixTimestamp64Micro(until, 'UTC')) AS ended_at,
    fromUnixTimestamp64Micro(last_at, 'UTC') AS last_event_at,
    round((until - clock) / 1e6, 3) AS seconds,
    arrayLast(mark -> mark.2 = 'stage', marks).3 AS last_stage,
    failure.4 AS error_code,
    failure.5 AS error_message,
    arrayLast(mark -> mark.2 = 'succeeded', marks).6 AS count
FROM told_attempts
