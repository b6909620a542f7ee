-- When each job's runs began, tenant by tenant, in epoch seconds: the latest few thousand.
SELECT
    job, tenant,
    arrayReverse(arrayMap(at -> -at / 1e6, groupArraySorted(5000)(-toUnixTimestamp64Micro(began_at)))) AS starts
FROM runs
GROUP BY job, tenant
ORDER BY job, tenant
