-- Jobs whose first slot in the window has no run. Only an earlier run can show that slot to be expected.
SELECT job
FROM
(
    SELECT job, min(slot) AS opening FROM slots INNER JOIN rules USING (calendar, valid_from)
    WHERE in_window GROUP BY job
) AS openings
ANY LEFT JOIN first_slots USING (job)
WHERE first_filled IS NULL OR first_filled > opening
