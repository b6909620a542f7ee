-- A page of events and context lines, in the order of ingestion. Only rows that are equal share a place.
-- Its hash is cut to 52 bits, so that a cursor's numbers all lie in the range of a time.
WITH
    chosen AS
    (
        SELECT *, line, (toUnixTimestamp64Micro(ingested_at), toUnixTimestamp64Micro(occurred_at)) AS times
        FROM events
        WHERE (hour, job) IN (SELECT hour, job FROM event_hours
            WHERE first_stored_at <= {ingested_until:DateTime64(6, 'UTC')})
            AND is_chosen(tenant, {tenants:Array(String)})
            AND is_chosen(run_id, {runs:Array(String)})
            AND is_chosen(event, {events:Array(String)})
            AND occurred_at BETWEEN {since:DateTime64(6, 'UTC')} AND {until:DateTime64(6, 'UTC')}
            AND ingested_at BETWEEN {ingested_since:DateTime64(6, 'UTC')} AND {ingested_until:DateTime64(6, 'UTC')}
    ),
    {start:Tuple(Int64, Int64, UInt64)} AS start,
    -- Found first, from two narrow columns, so that only the page's own lines are read and hashed.
    (
        SELECT max(times) FROM (SELECT times FROM chosen WHERE times > (start.1, start.2)
            ORDER BY times LIMIT {limit:UInt32})
    ) AS last_times
SELECT
    occurred_at, ingested_at,
    nullIf(toString(chosen.event), '') AS event,
    toString(chosen.job) AS job,
    nullIf(chosen.tenant, '') AS tenant,
    nullIf(chosen.run_id, '') AS run_id,
    attempt,
    nullIf(toString(chosen.stage), '') AS stage,
    nullIf(chosen.error_code, '') AS error_code,
    count, scheduled_for,
    nullIf(chosen.trace_id, '') AS trace_id,
    nullIf(chosen.span_id, '') AS span_id,
    nullIf(toString(chosen.level), '') AS level,
    nullIf(toString(chosen.host), '') AS host,
    nullIf(chosen.message, '') AS message,
    nullIf(chosen.error_type, '') AS error_type,
    nullIf(chosen.error_message, '') AS error_message,
    toString(chosen.source) AS source,
    nullIf(chosen.line, '') AS line,
    (times.1, times.2, bitShiftRight(cityHash64(toString((
        event, job, tenant, run_id, attempt, stage, error_code, count, scheduled_for, trace_id, span_id, level, host,
        message, error_type, error_message, source, line
    ))), 12)) AS place
FROM chosen
WHERE times BETWEEN (start.1, start.2) AND greatest(last_times, (start.1, start.2)) AND place >= start
ORDER BY place
LIMIT {limit:UInt32} OFFSET {seen:UInt64}
