-- Pauses and retired tenants, newest first, with who began each and who ended it early.
SELECT
    toString(any(holds.kind)) AS kind,
    nullIf(any(holds.job), '') AS job,
    nullIf(any(holds.tenant), '') AS tenant,
    any(holds.starts_at) AS starts_at,
    nullIf(argMax(holds.ends_at, recorded_at), toDateTime64('2200-01-01', 6, 'UTC')) AS ends_at,
    argMin(recorded_by, recorded_at) AS begun_by,
    if(count() > 1, argMax(recorded_by, recorded_at), NULL) AS ended_by,
    nullIf(any(holds.reason), '') AS reason
FROM holds
WHERE ({job:String} = '' OR holds.job IN ('', {job:String}))
    AND ({tenant:String} = '' OR holds.tenant IN ('', {tenant:String}))
GROUP BY id
ORDER BY starts_at DESC
