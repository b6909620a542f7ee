-- One row for each run id and tenant, its events in order and each counted once. A tenant of a shared run
-- also has the common events, less the starts if it has its own.
-- A shared run gets one more row, with only the common events: the *stand-in* for tenants that it never names.
WITH arrayExists(e -> e.kind = 'started', own) AS has_own_start
SELECT
    job, run_id, is_dispatch, shared, began_at, scheduled_for, others_heard_at,
    own[1].tenant AS tenant,
    empty(own) AS is_stand_in,
    track_of(job, tenant) AS track,
    arrayCompact(
        e -> (e.at, e.kind, e.attempt, e.stage, e.error_code, e.scheduled_for, e.tenant),
        arraySort(arrayConcat(own, arrayFilter(
            e -> (tenant != '' OR is_stand_in) AND NOT (has_own_start AND e.kind = 'started'), common)))
    ) AS events
FROM shared_events
ARRAY JOIN arrayResize(by_tenant, length(by_tenant) + shared) AS own
