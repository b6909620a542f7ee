-- The verdict's facts, flat. The next two steps may overlay `status`, and sql/views/verdicts puts it all into words.
SELECT
    job, tenant, slot, own_row,
    verdict.1 AS status,
    verdict.1 AS own_status,
    verdict.2 AS own_reason,
    verdict.3 AS rests_on,
    arrayFilter((_, is_set) -> is_set,
        ['late', 'retried', 'start_missing', 'unscheduled'],
        [began_late OR (ended_late AND status = 'healthy'), retried, has_run AND NOT deciding.has_start, own_row != '']
    ) AS flags,
    has_run,
    run_ids,
    deciding.last_stage AS last_stage,
    if(has_run AND (last_stage = '' OR has(stages, last_stage)),
        stages[indexOf(stages, last_stage) + 1], '') AS next_stage,
    deciding.run_id AS run_id,
    deciding.attempt AS attempt,
    deciding.clock AS clock,
    deciding.heard_at AS heard_at,
    deciding.produced AS produced,
    deciding.attempt_failed AS attempt_failed,
    last_to_fail.error_code AS error_code,
    last_to_fail.error_message AS error_message,
    '' AS shipper,
    began_at, last_at, under_way, version, grace, timeout, min_count, maintenance, blind_for
FROM judged_rows
