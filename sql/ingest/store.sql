-- Stores a batch's new lines.
INSERT INTO events
    (occurred_at, event, job, tenant, run_id, attempt, stage, error_code, count, scheduled_for, trace_id, span_id,
     level, host, message, error_type, error_message, source, shipper, packed_line)
SELECT
    occurred_at, event, job, tenant, run_id, attempt, stage, error_code, count, scheduled_for, trace_id, span_id,
    level, host, message, error_type, error_message, {sources:Array(String)}[piece], {shippers:Array(String)}[piece],
    packed_line
FROM ingest_lines
WHERE outcome = 'stored' AND id NOT IN (SELECT arrayJoin(ids) FROM ingest_repeats)
SETTINGS max_partitions_per_insert_block = 0, max_threads = 1, max_insert_threads = 1, insert_deduplicate = 0
