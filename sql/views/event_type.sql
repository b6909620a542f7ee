-- What `$event` stands for. The order of the fields is the order of events: by time, then by kind.
Tuple(
    at Int64,
    kind Enum8('dispatched' = 0, 'started' = 1, 'heartbeat' = 2, 'stage' = 3, 'failed' = 4, 'succeeded' = 5),
    attempt Nullable(Int32), stage String, error_code String, scheduled_for Nullable(Int64), tenant String,
    count Nullable(Int64), error_message String)
