-- Where each told row's lines may lie: under its tenant or none, and under one of its run ids or, in its time, none.
WITH
    ifNull(row_began_at, slot_at) - 1000000 AS row_since,
    greatest(ifNull(row_last_at, 0), verdict_at) + 1000000 AS row_until
SELECT
    number, job,
    arrayJoin(arrayDistinct([told.tenant, ''])) AS tenant,
    arrayJoin(arrayPushBack(run_ids, '')) AS run_id,
    if(run_id = '', row_since, 0) AS since,
    if(run_id = '', row_until, {at:Int64}) AS until
FROM told
