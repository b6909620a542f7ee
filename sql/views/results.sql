-- What the views work out, as temporary tables. Each is filled by the file or folder of its name, column by
-- column in this order. Declaring them spares the engine from analysing each query twice.

CREATE OR REPLACE TEMPORARY TABLE hours_to_read (hour DateTime64(3, 'UTC'), job String) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE interval_slots
(
    job String, tenant String, calendar UInt64, slot Int64, closes_at Int64, is_due Bool
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE slots
(
    calendar UInt64, valid_from Int64, slot Int64, in_window UInt8, opens_at Int64, closes_at Int64
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE streams
(
    job String, tenant String, run_id String, ordinal UInt32, nth_at_once UInt32, is_dispatch Bool, is_stand_in UInt8,
    shared UInt8, began_at Int64, own_began_at Int64, scheduled_for Nullable(Int64), others_heard_at Int64,
    events Array($event), is_one_run UInt8
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE runs
(
    job String, tenant String, slot Int64, own_row String, in_window UInt8, unscheduled UInt8, is_dispatch Bool,
    is_stand_in UInt8, shared UInt8, run_id String, ordinal UInt32, timeout Int64, placed_by Int64, times Array(Int64),
    began_at Int64, has_start UInt8, has_start_or_end UInt8, succeeded_at Int64, succeeded_without_tenant UInt8,
    produced Nullable(Int64), attempt Int32, clock Int64, heard_at Int64, last_stage String, attempt_failed UInt8,
    attempt_count UInt32, highest_attempt Int32, failed_count UInt32, highest_failed Int32,
    last_failure Tuple(Int64, Int32, String, String), story Array($event), story_attempts Array(Int32)
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE first_slots (job String, first_filled Nullable(Int64)) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE hold_spans
(
    job String, tenant String, paused Array(Tuple(Int64, Int64)), retired Array(Tuple(Int64, Int64))
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE job_shippers (job String, shipper String, read_through Int64) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE expected (job String, tenant String, slot Int64, is_due UInt8) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE judged
(
    job String, tenant String, slot Int64, own_row String, status String, own_status String, own_reason String,
    rests_on Int64, flags Array(String), has_run UInt8, run_ids Array(String), last_stage String, next_stage String,
    run_id String, attempt Int32, clock Int64, heard_at Int64, produced Nullable(Int64), attempt_failed UInt8,
    error_code String, error_message String, shipper String, began_at Int64, last_at Int64, under_way UInt8,
    version UInt32, grace Int64, timeout Int64, min_count Nullable(Int64), maintenance Array(Tuple(Int64, Int64)),
    blind_for Int64
) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE hints (job String, tenant String, slot Int64, causes String) ENGINE = Memory;

CREATE OR REPLACE TEMPORARY TABLE verdicts
(
    job String, tenant String, slot DateTime64(6, 'UTC'), status String, reason String, run_id String,
    attempt Nullable(Int32), last_stage String, next_stage String, error_code String, flags Array(String),
    summary String, error_message String, count Nullable(Int64), began_at Nullable(DateTime64(6, 'UTC')),
    last_event_at Nullable(DateTime64(6, 'UTC')), rests_on DateTime64(6, 'UTC'), needs_action UInt8,
    run_ids Array(String), policy_version UInt32, own_row String
) ENGINE = Memory;
