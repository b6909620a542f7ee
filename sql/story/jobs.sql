-- For each job, its latest slot that is past waiting, told by its worst row. Reads what `judge_standing` leaves.
SELECT
    *,
    countIf(tenant != '') OVER (PARTITION BY job) AS tenants,
    countIf(tenant != '') OVER (PARTITION BY job, status) AS tenants_alike
FROM recent
WHERE (job, slot) IN (SELECT job, argMax(slot, (status != 'waiting', slot)) FROM recent GROUP BY job)
ORDER BY job, indexOf({statuses:Array(String)}, status), last_event_at DESC, tenant
LIMIT 1 BY job
