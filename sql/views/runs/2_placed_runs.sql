-- A run fills the slot that it names, else the latest that was open when it began. With neither it is
-- unscheduled, and its beginning serves as its slot.
-- Under an interval schedule, a run that comes before it is due is a slot of its own.
WITH
    NOT on_interval AND (clocked_runs.calendar, scheduled_for) IN (SELECT calendar, slot FROM slots) AS names_a_slot,
    placed_by <= latest.closes_at AS in_time
SELECT
    job, run_id, tenant, track, is_dispatch, is_stand_in, shared, ordinal, nth_at_once, events, placed_by,
    others_heard_at,
    NOT (names_a_slot OR in_time OR on_interval) AS unscheduled,
    multiIf(names_a_slot, scheduled_for, in_time, latest.slot, placed_by) AS slot,
    arrayMap(kind -> kind = 'started', events.kind) AS is_start,
    arrayMap(kind -> kind = 'failed', events.kind) AS is_failure,
    events.at[indexOf(events.kind, 'succeeded')] AS first_success_at
FROM clocked_runs
ASOF LEFT JOIN slots AS latest ON clocked_runs.calendar = latest.calendar AND placed_by >= latest.opens_at
