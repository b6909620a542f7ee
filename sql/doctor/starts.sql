-- The latest starts of each job and tenant, in epoch seconds. A backfill names its slot, and so says nothing of clocks.
SELECT
    job, tenant,
    arraySlice(arraySort(groupArray(toUnixTimestamp64Micro(assumeNotNull(began_at)) / 1e6)), -50) AS starts
FROM verdicts
WHERE began_at IS NOT NULL
    AND (job, run_id) NOT IN (
        SELECT job, run_id FROM events
        WHERE NOT is_context AND run_id != '' AND scheduled_for < occurred_at - INTERVAL 15 HOUR)
GROUP BY job, tenant
