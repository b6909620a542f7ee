-- Columns: what the text in the column $$time means. `_at` is in microseconds, or 0 if it is no clear time.
-- The shape is checked first, because the engine's parser would guess at 03/04/2026.
multiIf($time = '', 0, match($time, $zoned_time), 1, match($time, $local_time), 2, 3) AS ${time}_shape,
multiIf(
    ${time}_shape = 0, 0,
    ${time}_shape < 3, toUnixTimestamp64Micro(parseDateTime64BestEffortOrZero(
        multiIf(
            substring($time, 20, 1) = ',', replaceOne($time, ',', '.'),
            right($time, 1) > '9' AND NOT endsWith($time, 'Z'), upper(extract($time, $zoned_time)),
            $time
        ),
        6, 'UTC'
    )),
    -- Epoch seconds, milliseconds, microseconds or nanoseconds: at most one falls in this century.
    accurateCastOrDefault(
        round((toFloat64OrZero($time) AS ${time}_epoch)
            * multiIf(${time}_epoch < 1e10, 1e6, ${time}_epoch < 1e13, 1e3, ${time}_epoch < 1e16, 1, 1e-3)),
        'Int64'
    )
) AS ${time}_clock,
if(${time}_clock BETWEEN 946684800000000 AND 4102444800000000, $instant, 0) AS ${time}_at
