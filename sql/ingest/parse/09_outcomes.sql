-- One row a line: the columns of `events`, and an `outcome` that says what becomes of it.
WITH
    $fault AS told,
    multiIf(time_at > 0, time_at, other_time_at > 0, other_time_at + intDiv(toUInt32OrZero(nanos), 1000),
        envelope_time_at) AS instant
SELECT
    {round:UInt64} * 0x100000000 + rowNumberInAllBlocks() AS id,
    place.1 AS piece,
    place.2 AS position,
    surprises,
    CAST(multiIf(
        length(text) > $longest OR trouble != '', 3,
        is_keyless, if(match(given.line, $json_like), 3, 2),
        event = '' AND (job = '' OR instant = 0), 2,
        job = '' OR startsWith(job, '{'), 4,
        instant = 0, 5,
        1
    ), 'Enum8(\'stored\' = 1, \'skipped\' = 2, \'unread\' = 3, \'no_job\' = 4, \'no_time\' = 5)') AS outcome,
    -- What Python needs to mend or reject the line.
    if(outcome > 'skipped', text, '') AS refused_text,
    if(outcome > 'skipped', given.envelope_time, '') AS envelope_time,
    if(outcome = 'no_time', if(time = '', other_time, time), '') AS own_time,
    multiIf(time_at > 0, time_shape, other_time_at > 0, other_time_shape, envelope_time_shape) = 2 AS is_zoneless,
    slot != '' AND slot_time_at = 0 AS has_bad_slot,

    fromUnixTimestamp64Micro(instant, 'UTC') AS occurred_at,
    event, job, tenant, run_id, stage, trace_id, span_id,
    accurateCastOrNull(toFloat64OrNull(attempt), 'Int32') AS attempt,
    coalesce(accurateCastOrNull(count, 'Int64'), accurateCastOrNull(round(toFloat64OrNull(count)), 'Int64')) AS count,
    fromUnixTimestamp64Micro(nullIf(slot_time_at, 0), 'UTC') AS scheduled_for,
    if(error_type = '', told.1, error_type) AS error_type,
    if(error_message = '', told.2, error_message) AS error_message,
    if(
        error_code = '' AND event = 'run_failed',
        leftUTF8(multiIf(given.error_type != '', given.error_type, told.1 != '', told.1,
            given.error_message != '', given.error_message, told.2), 200),
        error_code
    ) AS error_code,
    transform(lower(level), $level_names, $levels, lower(level)) AS level,
    if(startsWith(host, '{'), JSONExtractString(host, 'name'), host) AS host,
    -- structlog keeps its prose in `event`.
    multiIf(msg != '', msg, message != '' OR event != '', message,
        event_1 != '', event_1, event_2 != '', event_2, event_3) AS message,
    $kept AS line
FROM $previous AS given
