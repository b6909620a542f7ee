-- The jobs and subjects for which a pager has to go on ringing. Reads heads.sql as `heads`.
SELECT DISTINCT if(job = '', subject, job)
FROM transitions
WHERE has(paged, {channel:String})
    AND (revision, job, tenant, subject) IN (SELECT head, job, tenant, subject FROM heads WHERE is_live)
