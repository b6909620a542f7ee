-- The sightings whose events have expired.
SELECT job, tenant, shipper, is_dispatch, first_at, least(last_at, {at:Int64}), true AS is_expired
FROM expired_sightings
WHERE first_at <= {at:Int64} AND is_chosen(job, {only_jobs:Array(String)})
    AND was_known(fromUnixTimestamp64Micro(first_ingested_at, 'UTC'))
