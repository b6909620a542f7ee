-- Under an interval schedule, each clock is expected at its own due slots.
SELECT job, tenant, slot, is_due
FROM interval_slots
ANY LEFT JOIN hold_spans USING (job, tenant)
WHERE is_due AND NOT is_within(slot, retired)
