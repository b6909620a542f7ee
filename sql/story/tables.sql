-- The temporary tables of this folder. Times in it are microseconds since 1970, as in sql/views.

-- What the other files need of told.sql's rows.
CREATE OR REPLACE TEMPORARY TABLE told
(
    number UInt64, job String, tenant String, slot_at Int64, own_row String, status String, reason String,
    run_ids Array(String), row_began_at Nullable(Int64), row_last_at Nullable(Int64), verdict_at Int64, grace Int64,
    timeout Int64, heartbeat Int64, max_attempts Int64
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE told_attempts
(
    number UInt64, job String, row_tenant String, slot_at Int64, run_id String, ordinal UInt32, shared UInt8,
    placed_by Int64, succeeded_at Int64, attempt Int32, clock Int64, last_at Int64, outcome String, ended_at Int64,
    heartbeats UInt32, last_heartbeat_at Int64,
    -- Time, kind, stage, error code, error message, count and tenant.
    marks Array(Tuple(Int64, String, String, String, String, Nullable(Int64), String)),
    set_aside UInt8, position UInt64, attempts_in_row UInt64, failures_so_far UInt64, watched_until Int64
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE told_places
(
    number UInt64, job String, tenant String, run_id String, since Int64, until Int64
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE told_lines
(
    job String, tenant String, run_id String, stream String, at Int64, position Int64, kind String, said String,
    details Tuple(String, Int64, String, UInt8, String, String, String, String, String, String)
) ENGINE = Memory;
