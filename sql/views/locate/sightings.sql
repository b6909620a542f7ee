-- When each job and tenant was first and last heard of, and through which shipper.
-- A projection answers this, but cannot honour --known-at. So it is asked twice then: without --known-at for all
-- but the `later_months`, and with it for those.
SELECT
    toString(job) AS job,
    tenant,
    toString(shipper) AS shipper,
    CAST(event = 'run_dispatched', 'Bool') AS is_dispatch,
    toUnixTimestamp64Micro(min(occurred_at)) AS first_at,
    least(toUnixTimestamp64Micro(max(occurred_at)), {at:Int64}) AS last_at,
    false AS is_expired  -- see sql/views/gaps
FROM events
WHERE NOT is_context
    AND is_chosen(events.job, {only_jobs:Array(String)})
    AND was_known(ingested_at)
    AND (empty({later_months:Array(String)})
        OR (_partition_id IN {later_months:Array(String)}) = {in_later_months:Bool})
GROUP BY events.job, tenant, events.shipper, event = 'run_dispatched'
HAVING first_at <= {at:Int64}
