-- Each slot of each calendar, and the stretch of time in which a run that begins may fill it.
SELECT
    calendar,
    valid_from,
    slot,
    slot BETWEEN since AND until AS in_window,
    slot - coalesce(early, least({usual_early:Int64}, intDiv(slot - lagInFrame(slot) OVER previous, 10))) AS opens_at,
    least(slot + catch_up, on_demand_from - 1) AS closes_at
FROM calendars
ARRAY JOIN arrayMap(second -> second * 1000000, seconds) AS slot
WINDOW previous AS (PARTITION BY calendar ORDER BY slot ROWS 1 PRECEDING)
