-- For each job in the logs: a time before all its events and the slots that they name, how many tenants it has,
-- when the quietest of them was last heard of, and which steps its events can do without.
WITH
    tenants AS
    (
        SELECT job, tenant, min(first_at) AS born_at, max(last_at) AS seen_at, max(shipper != '') AS followed,
            min(is_dispatch) AS only_dispatched
        FROM sightings GROUP BY job, tenant
    ),
    -- Reads a projection.
    days AS
    (
        SELECT toString(job) AS job, named_day(scheduled_for) AS day, min(run_id) = '' AS has_idless
        FROM events
        WHERE NOT is_context AND is_chosen(events.job, {only_jobs:Array(String)})
        GROUP BY events.job, toDate32(scheduled_for)
    ),
    named AS (SELECT job, minIf(day, day >= 0) AS first_day, max(days.has_idless) AS has_idless FROM days GROUP BY job)
SELECT
    job,
    min(least(born_at, ifNull(first_day, born_at))) AS earliest_at,
    max(seen_at) AS latest_at,
    countIf(tenant != '') AS tenants,
    min(seen_at) AS quietest_at,
    max(named.has_idless) AS has_idless,
    max(first_day IS NOT NULL) AS names_slots,
    max(followed) AS is_followed,
    max(tenant = '' AND NOT only_dispatched) AS has_tenantless
FROM tenants
ANY LEFT JOIN named USING (job)
GROUP BY job
