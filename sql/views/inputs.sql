-- What cronledger hands to the views, as temporary tables. Times and durations are in microseconds.

-- The window asked of each job, and how far around it events are read.
CREATE OR REPLACE TEMPORARY TABLE scope
(
    job String, since Int64, until Int64, read_from Int64, read_until Int64,
    look_ahead Int64, first_look Int64, zone_reach Int64, shortest_timeout Int64, has_tenants Bool
) ENGINE = Memory;

-- Each version of each track's policy. A track is a job ('') or one of its tenants that has overrides.
CREATE OR REPLACE TEMPORARY TABLE rules
(
    job String, track String, valid_from Int64, version UInt32, window_since Int64, window_until Int64,
    since Nullable(Int64), first_stored Int64, grace Int64, timeout Int64, heartbeat Int64, max_attempts Int64,
    min_count Nullable(Int64), stages Array(String), listed_tenants Array(String), expects_seen Bool,
    maintenance Array(Tuple(Int64, Int64)), blind_for Int64, calendar UInt64, job_calendar UInt64,
    clock String  -- 'tenant' or 'job' under an interval schedule, else ''
) ENGINE = Memory;

-- When schedules fire, in epoch seconds: a row for each version. Tracks with equal schedules share a calendar.
CREATE OR REPLACE TEMPORARY TABLE calendars
(
    calendar UInt64, valid_from Int64, since Int64, until Int64, seconds Array(Int64),
    early Nullable(Int64), catch_up Int64, on_demand_from Int64
) ENGINE = Memory;

-- The stretch of each job's events without a run id that has to be read.
CREATE OR REPLACE TEMPORARY TABLE idless_reach
(
    job String, read_from Int64, read_until Int64
) ENGINE = Memory;

-- Each version that has an interval schedule.
CREATE OR REPLACE TEMPORARY TABLE intervals
(
    job String, valid_from Int64, valid_until Int64, every Int64, grace Int64, per_tenant Bool, listed Array(String),
    counted_from Int64, since Int64, until Int64, slots_from Int64, read_from Int64, read_until Int64
) ENGINE = Memory;
