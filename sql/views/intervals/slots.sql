-- The interval slots, as runs are placed in them.
SELECT calendar, 0, slot, false, slot, closes_at FROM interval_slots
