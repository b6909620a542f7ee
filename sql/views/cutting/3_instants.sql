-- For each event: does its instant hold a start, does it hold an end, and did it break a silence longer than
-- the timeout? A start sorts first in its instant and an end last, so filling spreads each answer over it.
WITH
    limits AS
    (
        SELECT job, track, arraySort(groupArray((valid_from, timeout))) AS timeouts FROM rules GROUP BY job, track
    ),
    arrayShiftRight(events.at, 1) AS previous_times,
    arrayMap((at, previous) -> at != previous, events.at, previous_times) AS opens_instant
SELECT
    job, run_id, tenant, is_dispatch, is_stand_in, shared, began_at, scheduled_for, others_heard_at, events,
    arrayFill((_, first) -> first, arrayMap(e -> e.kind = 'started', events), opens_instant) AS with_start,
    arrayReverseFill((_, last) -> last, arrayMap(e -> e.kind >= 'failed', events),
        arrayShiftLeft(opens_instant, 1)) AS with_end,
    arrayFill((_, first) -> first,
        arrayMap((at, previous) -> at - previous > arrayLast(version -> version.1 <= at, timeouts).2,
            events.at, previous_times),
        opens_instant) AS after_silence
FROM tenant_streams
ANY LEFT JOIN limits USING (job, track)
