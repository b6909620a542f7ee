-- Each stored log line in the window: the six events, and context lines, whose `event` is ''.
SELECT
    occurred_at, ingested_at, hour, is_context, event, job, tenant, run_id, attempt, stage, error_code, count,
    scheduled_for, trace_id, span_id, level, host, message, error_type, error_message, source, shipper, line
FROM events
WHERE hour BETWEEN toStartOfHour({since:DateTime64(6, 'UTC')}) AND {until:DateTime64(6, 'UTC')}
    AND occurred_at BETWEEN {since:DateTime64(6, 'UTC')}
        AND least({until:DateTime64(6, 'UTC')}, {at:DateTime64(6, 'UTC')})
    AND ingested_at <= {known_at:DateTime64(6, 'UTC')}
    AND (empty({jobs:Array(String)}) OR job IN {jobs:Array(String)})
    AND (empty({tenants:Array(String)}) OR tenant IN {tenants:Array(String)})
