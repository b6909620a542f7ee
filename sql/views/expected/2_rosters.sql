-- Who is expected under each version of each policy: the listed tenants, or each tenant from its first event.
SELECT job, track, valid_from, tenant, expected_from, retired
FROM
(
    SELECT job, track, valid_from, arrayJoin(listed_tenants) AS tenant, toInt64(0) AS expected_from
    FROM rules

    UNION ALL

    SELECT job, track, valid_from, tenant, min(first_at)
    FROM sightings
    INNER JOIN (SELECT job, track, valid_from FROM rules WHERE expects_seen) AS open_rules USING (job)
    WHERE tenant != '' AND track = track_of(job, tenant)
    GROUP BY job, track, valid_from, tenant
) AS members
ANY LEFT JOIN hold_spans USING (job, tenant)
