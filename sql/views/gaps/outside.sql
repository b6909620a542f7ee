-- The verdicts that do not rest on a gap. In one, no slot is expected, and a run counts only if it was shipped again.
-- A tenant that was erased is expected again from its next event.
WITH
    whole_jobs AS
    (
        SELECT
            job,
            groupArrayIf((kind, until, back_at), kind != 'vacated') AS of_job,
            groupArrayIf((since, until), kind = 'vacated') AS vacated
        FROM job_gaps WHERE tenant_digest = '' GROUP BY job
    ),
    single_tenants AS
    (
        SELECT job, tenant_digest, groupArray((kind, until, back_at)) AS of_tenant
        FROM job_gaps WHERE tenant_digest != '' GROUP BY job, tenant_digest
    )
SELECT * EXCEPT (tenant_digest, of_job, vacated, of_tenant)
FROM
(
    SELECT * FROM (SELECT *, hex(sipHash128(tenant)) AS tenant_digest FROM verdicts) AS judged
    ANY LEFT JOIN single_tenants USING (job, tenant_digest)
) AS marked
ANY LEFT JOIN whole_jobs USING (job)
WHERE NOT arrayExists(
        gap -> slot < gap.2 AND NOT ifNull(coalesce(last_event_at, if(gap.1 = 'erased', slot, NULL)) >= gap.3, false),
        arrayConcat(of_job, of_tenant))
    AND NOT (tenant = '' AND began_at IS NULL AND is_within(slot, vacated))
