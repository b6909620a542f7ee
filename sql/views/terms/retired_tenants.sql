-- The tenants that are retired now.
retired_tenants AS (SELECT job, tenant FROM hold_spans WHERE is_within({at:Int64}, retired))
