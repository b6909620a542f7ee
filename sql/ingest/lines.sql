-- Holds a batch between parsing and storing. The columns are those of the parser's last step, in its order.
CREATE OR REPLACE TEMPORARY TABLE ingest_lines
(
    id UInt64, piece UInt32, position UInt64, surprises Array(UInt8),
    outcome Enum8('stored' = 1, 'skipped' = 2, 'unread' = 3, 'no_job' = 4, 'no_time' = 5),
    refused_text String, envelope_time String, own_time String, is_zoneless UInt8, has_bad_slot UInt8,

    occurred_at DateTime64(6, 'UTC'), event LowCardinality(String), job LowCardinality(String),
    tenant String, run_id String, stage LowCardinality(String), trace_id String, span_id String,
    attempt Nullable(Int32), count Nullable(Int64), scheduled_for Nullable(DateTime64(6, 'UTC')),
    error_type String, error_message String, error_code String,
    level LowCardinality(String), host LowCardinality(String), message String, packed_line String
)
ENGINE = Memory
