-- Jobs in scope with a tenant that has no healthy or bad row among the recent ones, so that older trouble may stand.
-- A row of any tenant settles the job itself (''). A tenant with no rows at all is sought where it was last heard of.
WITH
    states AS
    (
        SELECT
            job, arrayJoin([recent.tenant, '']) AS tenant,
            max(needs_action OR status = 'healthy') AS settled, 1 AS has_rows
        FROM recent GROUP BY job, tenant
    ),
    everyone AS
    (
        SELECT job, tenant, max(last_at) AS heard_at
        FROM
        (
            SELECT job, tenant, last_at FROM sightings WHERE NOT is_dispatch
            UNION ALL SELECT job, tenant, 0 FROM recent
            UNION ALL SELECT job, '', 0 FROM scope
        )
        WHERE job IN (SELECT job FROM scope) AND (job, tenant) NOT IN retired_tenants
        GROUP BY job, tenant
    )
SELECT job, min(if(has_rows OR heard_at = 0, {at:Int64}, heard_at)) AS look_back_to
FROM everyone
ANY LEFT JOIN states USING (job, tenant)
WHERE NOT settled
GROUP BY job
