-- Runs with only stages and heartbeats are set aside if another has more.
-- A success covers its own run and every run that began at or before it; the others are *in play*.
WITH
    arrayMax(all_runs.has_start_or_end) AS any_has_more,
    arrayMax(all_runs.succeeded_at) AS covered_until
SELECT
    job, tenant, slot, own_row,
    track_of(job, tenant) AS track,
    arrayFilter((_, has_more) -> has_more = any_has_more, all_runs, all_runs.has_start_or_end) AS counted,
    arrayMap(r -> r.succeeded_at = 0 AND r.began_at > covered_until, counted) AS in_play
FROM gathered_rows
