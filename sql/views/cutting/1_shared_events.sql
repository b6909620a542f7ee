-- What a shared run hands to each of its tenants: its tenant-less events. Of a series of heartbeats only the
-- first and last in each timeout go along. The others cannot change a verdict, and would be copied for every tenant.
WITH
    arraySort(e -> e.tenant, events) AS grouped,
    arrayFilter(e -> shared AND e.tenant = '', events) AS tenantless,
    arrayMap(e -> if(e.kind = 'heartbeat', cityHash64(intDiv(e.at, shortest_timeout), ifNull(e.attempt, -1)), 0),
        tenantless) AS series
SELECT
    job, run_id, is_dispatch, shared, began_at, scheduled_for,
    arrayLast((_, name) -> shared AND name != '', events.at, events.tenant) AS others_heard_at,
    arraySplit((e, previous) -> e.tenant != previous, grouped, arrayShiftRight(grouped.tenant, 1)) AS by_tenant,
    arrayFilter((e, this, previous, next) -> this = 0 OR this != previous OR this != next,
        tenantless, series, arrayShiftRight(series, 1), arrayShiftLeft(series, 1)) AS common
FROM (SELECT * FROM streams WHERE NOT is_one_run) AS uncut
ANY LEFT JOIN scope USING (job)
