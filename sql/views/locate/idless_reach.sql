-- Events without a run id are cut into runs by their neighbours, so reading must begin and end where a cut is
-- certain: before, an instant with only starts or only ends; after, one with either. This looks
-- `widening` times the job's first look for those. A job is `settled` when each of its tenants has both,
-- or has no events further out.
WITH
    streams AS
    (
        SELECT
            job, tenant,
            toUnixTimestamp64Micro(min(occurred_at)) AS first_at,
            toUnixTimestamp64Micro(max(occurred_at)) AS last_at,
            any(first_look) * {widening:Int64} AS span
        FROM
        (
            SELECT toString(events.job) AS job, tenant, occurred_at
            FROM events
            WHERE NOT is_context AND (hour, events.job) IN hours_to_read AND run_id = '' AND event != 'run_dispatched'
                AND events.job NOT IN (SELECT job FROM idless_reach)
        ) AS idless
        INNER JOIN scope USING (job)
        GROUP BY job, tenant
    ),
    instants AS
    (
        SELECT
            toString(job) AS job, tenant,
            toUnixTimestamp64Micro(occurred_at) AS at,
            max(event = 'run_started') AS starts,
            max(event != 'run_started') AS ends
        FROM events
        WHERE NOT is_context AND run_id = '' AND event IN ('run_started', 'run_failed', 'run_succeeded')
            AND (hour, job) IN (
                SELECT toDateTime64(arrayJoin(range(intDiv(greatest(min(first_at) - any(span), 0), 3600000000),
                    intDiv(least(max(last_at) + any(span), {at:Int64}), 3600000000) + 1)) * 3600, 3, 'UTC'), job
                FROM streams GROUP BY job)
            AND at <= {at:Int64}
            AND was_known(ingested_at)
        GROUP BY events.job, tenant, occurred_at
    ),
    lifetimes AS
    (
        SELECT job, tenant, min(first_at) AS born_at, max(last_at) AS seen_at FROM sightings GROUP BY job, tenant
    ),
    cuts AS
    (
        SELECT
            job, tenant,
            coalesce(maxIfOrNull(at, starts != ends AND (at < first_at OR (at = first_at AND starts))),
                if(any(first_at) - any(span) <= any(born_at), any(born_at), NULL)) AS cut_before,
            coalesce(minIfOrNull(at, at > last_at OR (at = last_at AND NOT starts)),
                if(any(last_at) + any(span) >= any(seen_at), any(seen_at), NULL)) AS cut_after
        FROM instants
        RIGHT JOIN (SELECT * FROM streams INNER JOIN lifetimes USING (job, tenant)) AS known USING (job, tenant)
        WHERE first_at <= {at:Int64}
        GROUP BY job, tenant
    )
SELECT
    job,
    min(cut_before IS NOT NULL AND cut_after IS NOT NULL) AS settled,
    ifNull(min(cut_before), 0) AS read_from,
    ifNull(max(cut_after), 0) AS read_until
FROM cuts
GROUP BY job
