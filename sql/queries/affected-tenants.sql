-- Which tenants an incident touched, and since when.
-- One row for each unbroken stretch of bad slots, those that have not recovered first. A stretch is followed
-- back to the success before it, however long ago that was.
-- param incident (text, ''): only its job and those grouped under it, in its time. The start of the id will do
WITH
    settled AS
    (
        -- Each success begins a new stretch.
        SELECT *, countIf(NOT needs_action) OVER (PARTITION BY job, tenant
            ORDER BY slot, needs_action DESC ROWS UNBOUNDED PRECEDING) AS stretch
        FROM trail
        WHERE needs_action OR status = 'healthy'
    ),
    bad AS (SELECT job, tenant, slot FROM trail WHERE needs_action),
    stretches AS
    (
        SELECT
            job, tenant, min(slot) AS bad_since, max(slot) AS last_bad_slot, toUInt64(count()) AS bad_slots,
            last_bad_slot + INTERVAL 1 MICROSECOND AS recovers_from,
            argMax((toString(status), run_id, next_stage, error_code), slot) AS latest
        FROM settled
        WHERE needs_action
        GROUP BY job, tenant, stretch
        UNION ALL
        -- A backfill turns a bad slot healthy, and then only the incident record remembers it.
        SELECT
            job, tenant, first_slot, last_slot, toUInt64(bad_slots), last_slot,
            (status, run_id, next_stage, error_code)
        FROM incidents
        WHERE subject = '' AND recovered_at IS NOT NULL
            AND last_slot BETWEEN {since:DateTime64(6, 'UTC')} AND {until:DateTime64(6, 'UTC')}
            AND (job, tenant, first_slot) NOT IN bad AND (job, tenant, last_slot) NOT IN bad
    ),
    successes AS
    (
        -- Any tenant's success counts for a row that has none.
        SELECT job, arrayJoin(arrayDistinct([trail.tenant, ''])) AS tenant, slot, toNullable(slot) AS found
        FROM trail WHERE status = 'healthy'
    ),
    named AS (SELECT * FROM incidents WHERE {incident:String} != '' AND startsWith(incident, {incident:String}))
SELECT
    stretches.job AS job, stretches.tenant AS tenant, earlier.found AS last_success, bad_since, bad_slots,
    later.found AS recovered_slot,
    latest.1 AS status, latest.2 AS run_id, latest.3 AS next_stage, latest.4 AS error_code
FROM stretches
ASOF LEFT JOIN successes AS earlier
    ON stretches.job = earlier.job AND stretches.tenant = earlier.tenant AND bad_since > earlier.slot
ASOF LEFT JOIN successes AS later
    ON stretches.job = later.job AND stretches.tenant = later.tenant AND recovers_from <= later.slot
WHERE (recovered_slot IS NULL OR last_bad_slot >= {since:DateTime64(6, 'UTC')})
    AND ({incident:String} = '' OR (
        job IN (SELECT job FROM named
            UNION ALL SELECT job FROM incidents WHERE upstream IN (SELECT incident FROM named))
        AND last_bad_slot >= (SELECT min(first_slot) FROM named)
        AND bad_since <= (SELECT max(ifNull(recovered_at, {at:DateTime64(6, 'UTC')})) FROM named)))
ORDER BY recovered_slot IS NOT NULL, bad_since, job, tenant
