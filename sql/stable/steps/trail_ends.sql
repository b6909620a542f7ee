-- The jobs whose trail has to go further back: a tenant that is older than it does not begin it with a success.
-- A row with no tenant gives way to any tenant's, and a tenant that has never logged may be as old as the job.
WITH
    beginnings AS
    (
        SELECT
            job, arrayJoin([trail_verdicts.tenant, '']) AS tenant,
            argMinIf(status = 'healthy', (slot, status != 'healthy'), status = 'healthy' OR needs_action) AS begins_well
        FROM trail_verdicts GROUP BY job, tenant
    ),
    everyone AS
    (
        SELECT job, tenant, ifNull(min(first_at), 0) AS born_at
        FROM
        (
            SELECT job, tenant, toNullable(first_at) AS first_at FROM sightings WHERE NOT is_dispatch
            UNION ALL SELECT job, tenant, NULL FROM trail_verdicts
        )
        WHERE is_chosen(tenant, {tenants:Array(String)})
            AND (job, tenant) NOT IN retired_tenants
        GROUP BY job, tenant
    )
SELECT job, min(if(tenant = '', 0, born_at)) AS born_at
FROM everyone
ANY LEFT JOIN beginnings USING (job, tenant)
WHERE NOT begins_well
GROUP BY job
