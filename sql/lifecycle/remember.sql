-- Notes the sightings among the events that are about to be deleted. Only a configured job expects anyone.
INSERT INTO expired_sightings (job, tenant, shipper, is_dispatch, first_at, last_at, first_ingested_at)
SELECT
    job, tenant, shipper, event = 'run_dispatched' AS is_dispatch,
    toUnixTimestamp64Micro(min(occurred_at)), toUnixTimestamp64Micro(max(occurred_at)),
    toUnixTimestamp64Micro(min(ingested_at))
FROM events
WHERE NOT is_context AND job IN {configured:Array(String)} AND ($doomed)
GROUP BY job, tenant, shipper, is_dispatch
