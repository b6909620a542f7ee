-- Of very many attempts, or very many events in one, the first few and the last ones are told.
WITH arrayMap(place -> place <= 20 OR place > length(marks) - 40, arrayEnumerate(marks)) AS is_shown
SELECT
    number, position, attempts_in_row, run_id, attempt, outcome, clock, last_at, heartbeats, last_heartbeat_at,
    least(ended_at, last_at) AS until,
    watched_until > {at:Int64} AND outcome = 'open' AND NOT set_aside AS is_current,
    arrayFilter((_, shown) -> shown, marks, is_shown) AS shown_marks,
    arrayFilter((_, shown) -> shown, arrayShiftRight(marks.1, 1, clock), is_shown) AS previous_times,
    length(marks) - length(shown_marks) AS marks_left_out
FROM told_attempts
WHERE position <= 3 OR position > attempts_in_row - 17
ORDER BY number, position
