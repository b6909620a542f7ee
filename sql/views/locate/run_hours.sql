-- Every other hour that the runs in those hours touch. A plain time filter would take an old run's retry for a new run.
SELECT hour, toString(job)
FROM events
WHERE cityHash64(run_id) IN (
        SELECT cityHash64(run_id) FROM events
        WHERE NOT is_context AND (hour, job) IN hours_to_read AND run_id != ''
            AND is_chosen(tenant, {only_tenants:Array(String)}))
    AND job IN (SELECT job FROM scope)
GROUP BY job, hour
