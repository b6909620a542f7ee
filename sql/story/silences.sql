-- The last heartbeat deadlines that passed in each attempt. Any tenant's event counts as a shared run's heartbeat.
WITH
    {at:Int64} AS now,
    silences AS
    (
        SELECT
            job, slot AS slot_at, run_id, if(shared, '', tenant) AS stream, if(shared, 0, ordinal) AS piece,
            arraySort(groupArrayArray(arrayFilter(e -> e.tenant = tenant, story).at)) AS heard,
            any(heartbeat) AS allowed,
            arrayFilter((at, next) -> next - at > allowed, heard, arrayShiftLeft(heard, 1, now)) AS silent_from
        FROM runs
        INNER JOIN (SELECT DISTINCT job, slot_at AS slot, heartbeat FROM told WHERE heartbeat > 0) AS beating
            USING (job, slot)
        WHERE NOT is_dispatch AND NOT is_stand_in
        GROUP BY job, slot, run_id, stream, piece
    )
SELECT number, since + allowed AS at, 'heartbeat' AS kind, position
FROM
(
    SELECT *, if(shared, '', row_tenant) AS stream, if(shared, 0, ordinal) AS piece
    FROM told_attempts WHERE NOT set_aside
) AS watched
INNER JOIN (SELECT * EXCEPT (heard) FROM silences) AS silent USING (job, slot_at, run_id, stream, piece)
ARRAY JOIN arraySlice(
    arrayFilter(time -> time >= clock AND time + allowed < least(ended_at, watched_until, now), silent_from),
    -10) AS since
ORDER BY number, at DESC
LIMIT 40 BY number
