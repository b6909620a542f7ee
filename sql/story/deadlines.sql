-- Each deadline but the heartbeat's that passed in a told row, even if the run went on to succeed.
-- `position` names the attempt, or is 0.
WITH
    {at:Int64} AS now,
    of_attempts AS
    (
        SELECT
            number, position, placed_by, clock, timeout, max_attempts,
            outcome = 'failed' AND greatest(failures_so_far, attempt) >= max_attempts AS is_last_chance,
            if(outcome = 'succeeded' OR outcome = 'incomplete' OR is_last_chance, ended_at, now) AS settled_at,
            clock + timeout AS deadline,
            multiIf(
                deadline < least(ended_at, watched_until, now), 'timeout',
                outcome = 'failed' AND NOT is_last_chance AND deadline < least(watched_until, now), 'retry',
                '') AS passed
        FROM told_attempts
        ANY LEFT JOIN (SELECT number, timeout, max_attempts FROM told) AS limits USING (number)
        WHERE NOT set_aside
    ),
    of_rows AS
    (
        SELECT
            number,
            min(placed_by) AS first_run_at,
            min(clock) + any(max_attempts * timeout) AS restart_limit,
            restart_limit < least(min(settled_at), max(deadline)) AS kept_restarting,
            arraySlice(arraySort(groupArrayIf((deadline, passed, position), passed != '')), -40) AS passed_in_attempts
        FROM of_attempts
        GROUP BY number
    )
SELECT number, due.1 AS at, due.2 AS kind, due.3 AS position
FROM told
ANY LEFT JOIN of_rows USING (number)
ARRAY JOIN arrayConcat(
    if(own_row = '' AND slot_at + grace < if(row_began_at IS NULL, now, first_run_at),
        [(slot_at + grace, 'grace', 0)], []),
    passed_in_attempts,
    -- After a success the verdict counts restarts afresh, and it has the last word.
    multiIf(reason = 'restarts', [(verdict_at, 'restarts', 0)], kept_restarting, [(restart_limit, 'restarts', 0)], []),
    if(status IN ('running', 'waiting'), [(verdict_at, 'next', 0)], [])
) AS due
