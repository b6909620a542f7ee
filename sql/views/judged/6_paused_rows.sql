-- `paused` replaces anything but `healthy` and `running`, for a slot in a maintenance window or a pause.
WITH
    pauses AS (SELECT job, tenant, paused FROM hold_spans),
    job_pauses AS (SELECT job, paused AS job_paused FROM hold_spans WHERE tenant = '')
SELECT * EXCEPT (paused, job_paused) REPLACE (
    if(own_status NOT IN ('healthy', 'running') AND is_within(slot, arrayConcat(maintenance, job_paused, paused)),
        'paused', own_status) AS status)
FROM (SELECT * FROM flat_rows ANY LEFT JOIN pauses USING (job, tenant)) AS with_own
ANY LEFT JOIN job_pauses USING (job)
