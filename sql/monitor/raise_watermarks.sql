-- Writes only the watermarks that have moved.
INSERT INTO watermarks
SELECT job, tenant, newest
FROM (SELECT job, tenant, max(slot) AS newest FROM successes GROUP BY job, tenant) AS found
ANY LEFT JOIN (SELECT job, tenant, max(slot) AS watermark FROM watermarks GROUP BY job, tenant) AS stored
    USING (job, tenant)
WHERE newest > watermark
