-- One row for each job, tenant and slot that has a run or is expected. An expected row with no tenant gives way to
-- any run in its slot.
SELECT
    job, tenant, slot, own_row,
    groupArray(CAST(
        (
            run_id, ordinal, placed_by, began_at, times[-1], has_start, has_start_or_end, succeeded_at,
            succeeded_without_tenant, produced, attempt, clock, heard_at, last_stage, attempt_failed, attempt_count,
            highest_attempt, failed_count, highest_failed, last_failure.1, last_failure.3, last_failure.4
        ) AS Tuple(
            run_id String, ordinal UInt32, placed_by Int64, began_at Int64, last_at Int64, has_start UInt8,
            has_start_or_end UInt8, succeeded_at Int64, succeeded_without_tenant UInt8, produced Nullable(Int64),
            attempt Int32, clock Int64, heard_at Int64, last_stage String, attempt_failed UInt8, attempt_count UInt32,
            highest_attempt Int32, failed_count UInt32, highest_failed Int32, failed_at Int64,
            error_code String, error_message String)
    )) AS all_runs
FROM row_runs
GROUP BY job, tenant, slot, own_row

UNION ALL

SELECT job, tenant, slot, '', []
FROM expected
WHERE is_due AND (job, tenant, slot) NOT IN (
    SELECT job, arrayJoin([row_runs.tenant, '']), slot FROM row_runs WHERE NOT unscheduled)
