-- Incidents as they stand, newest first. Without `closed_too`, those that are open or wait for an operator.
-- Reads heads.sql as `heads`.
WITH
    time -> nullIf(time, toDateTime64(0, 6, 'UTC')) AS if_ever,
    latest AS
    (
        SELECT * FROM transitions
        WHERE ({closed_too:Bool}
                OR (revision, job, tenant, subject) IN (SELECT head, job, tenant, subject FROM heads WHERE is_live))
            AND (empty({jobs:Array(String)}) OR job IN {jobs:Array(String)})
            AND (empty({tenants:Array(String)}) OR tenant IN {tenants:Array(String)})
            AND startsWith(id, {id:String})
        ORDER BY id, number DESC
        LIMIT 1 BY id
    )
SELECT
    id AS incident,
    toString(latest.state) AS state,
    nullIf(latest.job, '') AS job,
    nullIf(latest.tenant, '') AS tenant,
    nullIf(latest.subject, '') AS subject,
    JSONExtractString(evidence, 'status') AS status,
    JSONExtract(evidence, 'reason', 'Nullable(String)') AS reason,
    JSONExtract(evidence, 'run_id', 'Nullable(String)') AS run_id,
    bad_slot AS slot,
    first_slot,
    bad_slots,
    opened_at,
    if_ever(latest.notified_at) AS notified_at,
    if(state = 'open', NULL, if_ever(latest.recovered_at)) AS recovered_at,
    if_ever(latest.acked_until) AS acked_until,
    nullIf(latest.acked_by, '') AS acked_by,
    stage,
    nullIf(latest.upstream, '') AS upstream,
    if_ever(marks.watermark) AS last_success,
    policy_version,
    JSONExtractString(evidence, 'summary') AS summary
FROM latest
ANY LEFT JOIN (SELECT job, tenant, max(slot) AS watermark FROM watermarks GROUP BY job, tenant) AS marks
    ON latest.job = marks.job AND latest.tenant = marks.tenant
WHERE state IN ('open', 'reconcile') OR ({closed_too:Bool} AND opened_at > toDateTime64(0, 6, 'UTC'))
ORDER BY opened_at DESC, job, tenant, subject
