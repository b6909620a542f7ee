-- The attempt number of each event, and whether the run's success, if it has one, counts.
WITH
    arrayFill((_, start) -> start,
        arrayMap((start, given, starts) -> if(start, ifNull(given, toInt32(starts)), 1),
            is_start, events.attempt, arrayCumSum(is_start)),
        is_start) AS latest_start,
    arrayShiftRight(arrayCumSum(is_failure), 1) AS earlier_failures,
    arrayLastIndex(e -> e.tenant = tenant AND e.kind IN ('stage', 'failed'), events) AS own_progress,
    arrayFirstIndex(e -> e.tenant = tenant AND e.kind = 'succeeded', events) AS own_success,
    stages[-1] AS final_stage
SELECT
    placed_runs.job AS job, run_id, tenant, is_dispatch, is_stand_in, shared, ordinal, events, placed_by,
    nth_at_once, others_heard_at, unscheduled, slot, stages, timeout, is_failure, first_success_at,
    slot BETWEEN window_since AND window_until AS in_window,
    has(is_start, 1) AS has_start,
    arrayMap((given, start, failures) -> ifNull(given, if(has_start, start, toInt32(failures + 1))),
        events.attempt, latest_start, earlier_failures) AS attempts,
    -- A shared run's success counts for a tenant whose own work was last seen finishing the final stage.
    first_success_at > 0 AND NOT is_stand_in AND (
        own_success > 0
        OR (events.kind[own_progress] = 'stage'
            AND (empty(stages) OR arrayExists(e -> e.kind = 'stage' AND e.stage = final_stage, events)))
    ) AS succeeded,
    events.count[if(own_success > 0, own_success, own_progress)] AS produced
FROM placed_runs
ASOF LEFT JOIN rules ON placed_runs.job = rules.job AND placed_runs.track = rules.track AND slot >= valid_from
