-- One row for each run and tenant. An unscheduled run has a verdict row of its own, which `own_row` names.
WITH
    told.1 AS told_times,
    told.2 AS told_kinds,
    arrayLast((_, kind) -> kind = 'stage', told_times, told_kinds) AS last_stage_at,
    arrayFilter((_, at, kind) -> kind = 'stage' AND at = last_stage_at, told.3, told_times, told_kinds) AS last_stages
SELECT
    job, tenant, slot,
    multiIf(NOT unscheduled, '', run_id != '', concat('id:', run_id), concat('#', nth_at_once)) AS own_row,
    in_window, unscheduled, is_dispatch, is_stand_in, shared, run_id, ordinal, timeout, placed_by,
    events.at AS times,
    times[1] AS began_at,
    has_start,
    arrayExists(kind -> kind NOT IN ('heartbeat', 'stage'), events.kind) AS has_start_or_end,
    first_success_at * succeeded AS succeeded_at,
    first_success_at > 0 AND NOT succeeded AS succeeded_without_tenant,
    produced,
    attempt,
    greatest(arrayLast((_, kind) -> kind = 'started', told_times, told_kinds), told_times[1]) AS clock,
    greatest(told_times[-1], others_heard_at) AS heard_at,
    arraySort(stage -> (indexOf(stages, stage), stage), last_stages)[-1] AS last_stage,
    arrayLast((_, kind) -> kind = 'failed', told_times, told_kinds) >= clock AS attempt_failed,
    arrayUniq(attempts) AS attempt_count,
    arrayMax(attempts) AS highest_attempt,
    arrayUniq(failures.2) AS failed_count,
    arrayMax(failures.2) AS highest_failed,
    arraySort(failures)[-1] AS last_failure,  -- time, attempt, code, message
    -- Timelines draw on each event with its attempt number. Nothing else pays for them.
    arraySlice(events, 1, if({with_events:Bool}, 1000000000, 0)) AS story,
    arraySlice(attempts, 1, length(story)) AS story_attempts
FROM deciding_attempts
