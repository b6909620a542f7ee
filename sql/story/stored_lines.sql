-- The lines in those places, each once, and numbered in time order within its stream.
WITH
    3600000000 AS one_hour,
    lower(max(level)) AS severity,
    match(severity, '^(warn|err|crit|fatal|panic|alert|emerg)') AS is_alarming
SELECT
    toString(job) AS job, tenant, run_id,
    multiIf(kind = 'stage', 'stages', kind != 'context', 'attempts', is_alarming, 'warnings', 'chatter') AS stream,
    toUnixTimestamp64Micro(occurred_at) AS at,
    toInt64(row_number() OVER (PARTITION BY events.job, tenant, run_id, stream ORDER BY at, said)) AS position,
    if(is_context, 'context', transform(event,
        ['run_started', 'stage_finished', 'run_failed', 'run_succeeded'],
        ['started', 'stage', 'failed', 'succeeded'], '')) AS kind,
    leftUTF8(if(is_context AND message = '', line, message), 1000) AS said,
    (
        stage, toUnixTimestamp64Micro(min(ingested_at)), severity, is_alarming, max(host), max(error_type),
        leftUTF8(max(error_message), 1000), max(trace_id), max(span_id),
        max(if(position(line, '"output_tail"') > 0, rightUTF8(JSONExtractString(line, 'output_tail'), 4000), ''))
    ) AS details
FROM events
WHERE (hour, job) IN (
        SELECT
            toDateTime64(arrayJoin(range(intDiv(since, one_hour), intDiv(until, one_hour) + 1)) * 3600, 3, 'UTC'), job
        FROM told_places WHERE run_id = ''
        UNION ALL
        SELECT hour, toString(job) FROM events
        WHERE cityHash64(run_id) IN (SELECT cityHash64(run_id) FROM told_places WHERE run_id != '')
        GROUP BY hour, job)
    AND (job, tenant, run_id) IN (SELECT job, tenant, run_id FROM told_places)
    AND event NOT IN ('heartbeat', 'run_dispatched') AND at <= {at:Int64}
    AND was_known(ingested_at)
GROUP BY events.job, tenant, run_id, occurred_at, kind, stage, said
