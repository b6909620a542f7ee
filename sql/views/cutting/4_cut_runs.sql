-- A start goes last in its instant when that instant also ends an attempt that was already open. A lone start
-- opens, a lone end closes, and the two together leave things as they were, unless the open attempt had gone silent.
-- Then events without a run id are cut into runs: before each start or dispatch, and after each end.
WITH
    arrayFill(
        (_, starts, ends, silent) -> starts != ends OR (ends AND silent),
        arrayMap((starts, ends) -> starts AND NOT ends, with_start, with_end), with_start, with_end, after_silence
    ) AS left_open,
    arraySort(
        (e, ends, open, position) -> (e.at, e.kind = 'started' AND ends AND open, position),
        instants.events, with_end, left_open, arrayEnumerate(instants.events)
    ) AS ordered,
    arraySplit((e, previous) -> run_id = '' AND (e.kind <= 'started' OR previous >= 'failed'),
        ordered, arrayShiftRight(ordered.kind, 1)) AS pieces
SELECT
    job, tenant, run_id, ordinal, nth_at_once, is_dispatch, is_stand_in, shared,
    if(shared, instants.began_at, piece[1].at) AS began_at,
    arrayFirst(e -> e.tenant = tenant, piece).at AS own_began_at,
    if(shared, instants.scheduled_for, arrayReduce('min', piece.scheduled_for)) AS scheduled_for,
    others_heard_at,
    piece AS events,
    true AS is_one_run
FROM instants
ARRAY JOIN
    pieces AS piece,
    arrayEnumerate(pieces) AS ordinal,
    -- Tells runs that begin together apart. Unlike `ordinal`, it is the same however much is read.
    arrayEnumerateUniq(arrayMap(times -> times[1], pieces.at)) AS nth_at_once
