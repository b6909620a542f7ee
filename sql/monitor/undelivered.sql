-- What these batches were to tell, job by job. `untold_at` is the newest alert that no working channel had as well.
-- It names no tenant, since an incident with no tenant will hold it. Reads alerts.sql as `alerts`.
SELECT
    if(job = '', subject, job) AS about,
    if(argMax(kind, revision) IN ('recovered', 'closed'), 'recovered',
        JSONExtractString(argMax(evidence, revision), 'status')) AS status,
    maxIf(created_at, hasAll({stuck:Array(String)}, all_channels) AND NOT startsWith(subject, 'channel:')) AS untold_at
FROM alerts
WHERE revision IN {revisions:Array(UInt64)} AND channel = {channel:String}
GROUP BY about
ORDER BY max(revision) DESC, about
