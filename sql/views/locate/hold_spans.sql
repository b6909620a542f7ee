-- The stretches of slots for which each job (tenant '') or tenant is paused or retired, as last recorded.
WITH
    current_holds AS
    (
        SELECT kind, job, tenant, (toUnixTimestamp64Micro(starts_at), toUnixTimestamp64Micro(ends_at)) AS span
        FROM holds
        WHERE was_known(recorded_at)
        ORDER BY id, recorded_at DESC
        LIMIT 1 BY id
    )
SELECT
    arrayJoin(if(current_holds.job = '', (SELECT groupArray(job) FROM scope), [current_holds.job])) AS job,
    tenant,
    groupArrayIf(span, kind = 'pause') AS paused,
    groupArrayIf(span, kind = 'retired') AS retired
FROM current_holds
GROUP BY job, tenant
