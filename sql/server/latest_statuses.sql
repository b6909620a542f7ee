-- How many jobs and tenants have each status in their latest row that is past waiting.
-- Reads what `judge_standing` leaves.
SELECT status, count() AS rows
FROM (SELECT argMax(recent.status, (recent.status != 'waiting', slot, own_row)) AS status FROM recent
    GROUP BY job, tenant)
GROUP BY status
