-- The verdict. The first line that matches gives the status, the reason, and the moment that it rests on.
WITH
    {at:Int64} AS now,
    slot + grace AS start_limit,
    deciding.clock + timeout AS deadline,
    if(heartbeat = 0 OR deciding.attempt_failed, deadline, deciding.heard_at + heartbeat) AS silence_limit,
    least(deadline, silence_limit) AS attempt_limit,
    in_play_since + max_attempts * timeout AS restart_limit,
    dispatches AS (SELECT job, slot, tenant FROM runs WHERE is_dispatch AND NOT unscheduled),
    (job, slot, '') IN dispatches OR (job, slot, tenant) IN dispatches AS dispatched
SELECT
    deciding_runs.job AS job, tenant, slot, own_row, has_run, deciding, last_to_fail, began_at, last_at, retried,
    run_ids, version, grace, timeout, min_count, stages, maintenance, blind_for,
    multiIf(
        NOT has_run AND now <= start_limit,                    ('waiting', '', start_limit),
        NOT has_run AND dispatched,                            ('missed', 'dispatched', start_limit),
        NOT has_run,                                           ('missed', 'no_start', start_limit),
        NOT has_run_in_play AND deciding.produced < min_count, ('failed', 'empty', deciding.succeeded_at),
        NOT has_run_in_play,                                   ('healthy', '', deciding.succeeded_at),
        failures >= max_attempts,                              ('failed', 'attempts', last_to_fail.failed_at),
        deciding.succeeded_without_tenant,                     ('failed', 'incomplete', deciding.last_at),
        now > deadline AND deciding.attempt_failed,            ('timed_out', 'no_retry', deadline),
        now > silence_limit AND silence_limit < deadline,      ('timed_out', 'heartbeat', silence_limit),
        now > deadline,                                        ('timed_out', 'deadline', deadline),
        now > restart_limit,                                   ('timed_out', 'restarts', restart_limit),
                                                               ('running', '', least(attempt_limit, restart_limit))
    ) AS verdict,
    NOT (deciding.attempt_failed OR deciding.succeeded_without_tenant) AND now <= attempt_limit AS under_way,
    first_run_at > start_limit AS began_late,
    deciding.succeeded_at > deadline AS ended_late
FROM deciding_runs
ASOF LEFT JOIN rules ON deciding_runs.job = rules.job AND deciding_runs.track = rules.track AND slot >= valid_from
