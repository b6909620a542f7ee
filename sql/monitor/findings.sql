-- The slots of `news` for each job and tenant, in microseconds. Reads marks.sql as `marks`.
WITH toUnixTimestamp64Micro(slot) AS at
SELECT
    job, tenant,
    groupArrayIf(at, is_new AND grade = 'bad') AS new,
    groupArrayIf(at, is_new AND grade = 'lapsed') AS lapsed,
    groupArrayIf(at, is_trouble AND grade = 'bad') AS bad,
    groupUniqArrayIf(at, NOT is_trouble AND grade IN ('healthy', 'lapsed')) AS healthy,
    groupUniqArrayIf(at, NOT is_trouble AND grade IN ('unsettled', 'bad')) AS unsettled,
    toUnixTimestamp64Micro(any(marks.watermark)) AS watermark
FROM news
ANY LEFT JOIN marks USING (job, tenant)
GROUP BY job, tenant
