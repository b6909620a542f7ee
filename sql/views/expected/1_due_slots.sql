-- The slots of the window, and whether each is expected: up to now, and from `since` or else from the job's
-- first filled slot or first stored policy. A slot that is not expected matters only if a shared run fills it.
SELECT
    job, track, slot, valid_from,
    slot <= {at:Int64} AND slot >= coalesce(since, least(first_stored, ifNull(first_filled, first_stored))) AS is_due
FROM (SELECT * FROM slots INNER JOIN rules USING (calendar, valid_from) WHERE in_window) AS window_slots
ANY LEFT JOIN (SELECT job, min(first_filled) AS first_filled FROM first_slots GROUP BY job) AS firsts USING (job)
WHERE is_due OR (job, slot) IN (SELECT job, slot FROM runs WHERE is_stand_in AND NOT unscheduled)
