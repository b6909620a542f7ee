-- The calendar that each run is placed on, and the time that places it. A shared run is placed as a whole, except
-- under an interval schedule: there each tenant's part is placed by itself, on its clock's slots.
SELECT
    whole.job AS job, run_id, tenant, whole.track AS track, is_dispatch, is_stand_in, shared, ordinal, events,
    nth_at_once, others_heard_at,
    ifNull(whole.scheduled_for, -1) AS scheduled_for,
    clock != '' AS on_interval,
    multiIf(
        on_interval, cityHash64(job, if(clock = 'tenant', tenant, '')),
        shared, job_calendar,
        rules.calendar) AS calendar,
    if(clock = 'tenant', own_began_at, began_at) AS placed_by
FROM (SELECT *, track_of(job, tenant) AS track, events.at[1] AS first_at FROM streams WHERE is_one_run) AS whole
ASOF LEFT JOIN rules ON whole.job = rules.job AND whole.track = rules.track AND first_at >= valid_from
WHERE NOT (is_stand_in AND on_interval)
