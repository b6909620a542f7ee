-- The deciding run is the one in play whose clock started last or, with none in play, the one that succeeded last.
WITH arrayFilter((_, is_in_play) -> is_in_play, counted, in_play) AS playing
SELECT
    job, tenant, slot, own_row, track,
    notEmpty(counted) AS has_run,
    notEmpty(playing) AS has_run_in_play,
    counted[arraySort((_, r, is_in_play) -> (is_in_play, if(is_in_play, r.clock, r.succeeded_at), r.run_id, r.ordinal),
        arrayEnumerate(counted), counted, in_play)[-1]] AS deciding,
    arraySort(r -> (r.failed_at, r.run_id, r.ordinal), playing)[-1] AS last_to_fail,
    greatest(arraySum(playing.failed_count), arrayMax(playing.highest_failed)) AS failures,
    arrayMin(playing.began_at) AS in_play_since,
    arrayMin(counted.placed_by) AS first_run_at,
    arrayMin(counted.began_at) AS began_at,
    arrayMax(counted.last_at) AS last_at,
    arraySum(counted.attempt_count) > 1 OR arrayMax(counted.highest_attempt) > 1 AS retried,
    arraySort(arrayDistinct(arrayFilter(id -> id != '', counted.run_id))) AS run_ids
FROM rows_in_play
