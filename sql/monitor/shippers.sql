-- The shipper that each job relies on, and when it last reported. One that has yet to report counts from the
-- latest ingestion of its jobs. Reads views/locate/job_shippers.sql as `relied_on`.
SELECT shipper, groupArray(job) AS jobs, coalesce(any(reported), max(ingested)) AS heard_at
FROM relied_on
ANY LEFT JOIN (SELECT toString(shipper) AS shipper, toNullable(max(reported_at)) AS reported FROM shipper_reports
    GROUP BY shipper_reports.shipper) AS reports
    USING (shipper)
ANY LEFT JOIN (SELECT toString(job) AS job, max(ingested_at) AS ingested FROM events WHERE NOT is_context
    GROUP BY events.job) AS arrivals
    USING (job)
GROUP BY shipper
