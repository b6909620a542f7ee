-- The gaps (see 0006_lifecycle.sql) of each job. `back_at` is the first event that has been stored in one since.
WITH
    own AS
    (
        SELECT
            kind, arrayJoin(if(gaps.job = '', {jobs:Array(String)}, [gaps.job])) AS job,
            tenant_digest, since, until, recorded_at
        FROM gaps
        -- A horizon in the future was set by a clock that had jumped, and must not switch monitoring off.
        WHERE kind != 'context' AND (kind IN ('erasing', 'erased') OR until < now() + INTERVAL 1 HOUR)
    ),
    purged AS (SELECT job, until, recorded_at FROM own WHERE kind = 'purged'),
    -- Reads a projection.
    hours AS
    (
        SELECT toString(job) AS job, hour, max(ingested_at) AS last_ingested_at
        FROM events
        WHERE NOT is_context AND hour < (SELECT max(until) FROM gaps WHERE kind = 'purged')
        GROUP BY events.job, hour
    ),
    shipped_again AS
    (
        SELECT job, recorded_at, minOrNull(occurred_at) AS shipped_from
        FROM
        (
            SELECT toString(events.job) AS job, occurred_at, ingested_at FROM events
            WHERE NOT is_context AND (hour, events.job) IN (
                SELECT hour, job FROM hours INNER JOIN purged USING (job)
                WHERE hour < until AND last_ingested_at > recorded_at)
        ) AS arrivals
        INNER JOIN purged USING (job)
        WHERE occurred_at < until AND ingested_at > recorded_at
        GROUP BY job, recorded_at
    ),
    returned AS
    (
        SELECT
            job, hex(sipHash128(tenant)) AS tenant_digest,
            fromUnixTimestamp64Micro(minOrNull(first_at), 'UTC') AS seen_from
        FROM sightings WHERE job IN (SELECT job FROM own WHERE kind = 'erased') GROUP BY job, tenant
    )
SELECT
    kind, job, tenant_digest, since, until,
    multiIf(kind = 'purged', shipped_from, kind = 'erased', seen_from, NULL) AS back_at
FROM (SELECT * FROM own ANY LEFT JOIN shipped_again USING (job, recorded_at)) AS found
ANY LEFT JOIN returned USING (job, tenant_digest)
