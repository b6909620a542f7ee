-- An interval schedule has a clock for each tenant, or one for the whole job (''). Each event of a run sets it back.
-- This is when each clock was first and last set.
SELECT
    job, per_tenant, if(per_tenant, tenant, '') AS clock,
    min(first_at) AS born_at, max(last_at) AS seen_at, maxIf(last_at, is_expired) AS expired_at,
    any(read_from) AS read_from
FROM sightings
INNER JOIN (SELECT DISTINCT job, per_tenant, read_from FROM intervals) AS kinds USING (job)
WHERE NOT is_dispatch
GROUP BY job, per_tenant, clock
