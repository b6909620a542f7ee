-- One row for each run id, with its events in order. Events without an id are gathered by tenant.
-- A run id with a start that names no tenant, in a job that has tenants, is *shared*: one run over many tenants.
-- Most streams are one run as they stand. The others go through sql/views/cutting.
SELECT
    job,
    events[1].tenant AS tenant,
    run_id,
    1 AS ordinal,
    1 AS nth_at_once,
    is_dispatch,
    0 AS is_stand_in,
    has_bare_start AND run_id != '' AND job IN (SELECT job FROM scope WHERE has_tenants) AS shared,
    began_at,
    began_at AS own_began_at,
    scheduled_for,
    0 AS others_heard_at,
    events,
    run_id != '' AND NOT shared AND length(arrayCompact(events.tenant)) = 1
        -- No event shares its instant with a start, or with one that may be its duplicate.
        AND NOT arrayExists((kind, next_kind, at, next_at) -> at = next_at AND (kind = 'started' OR kind = next_kind),
            events.kind, arrayShiftLeft(events.kind, 1), events.at, arrayShiftLeft(events.at, 1)) AS is_one_run
FROM
(
    SELECT
        toString(job) AS job,
        run AS run_id,
        is_dispatch,
        arraySort(groupArray(e)) AS events,
        max(e.kind = 'started' AND tenant = '') AS has_bare_start,
        min(e.at) AS began_at,
        min(e.scheduled_for) AS scheduled_for
    FROM known_events
    GROUP BY known_events.job, run, is_dispatch, if(run = '', tenant, '')
)
