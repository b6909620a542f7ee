-- For each job whose latest run came through a following shipper: that shipper, and how far it has read.
SELECT job, shipper, read_through
FROM
(
    SELECT job, argMax(sightings.shipper, (last_at, sightings.shipper)) AS shipper
    FROM sightings WHERE NOT is_dispatch GROUP BY job HAVING shipper != ''
) AS latest
ANY LEFT JOIN
(
    SELECT toString(shipper) AS shipper, toUnixTimestamp64Micro(max(read_through)) AS read_through
    FROM shipper_reports
    WHERE was_known(reported_at)
    GROUP BY shipper_reports.shipper
) AS progress USING (shipper)
