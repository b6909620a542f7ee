-- All that happened to one incident: its transitions, its alerts and each attempt at them.
-- Reads alerts.sql as `alerts`.
SELECT at, event, channel, actor, detail
FROM
(
    SELECT
        revision, 0 AS step, position, recorded_at AS at, change AS event, NULL AS channel,
        nullIf(toString(recorded_by), '') AS actor,
        multiIf(
            actor IS NOT NULL, note,
            change = 'escalated', concat('stage ', toString(stage)),
            concat(JSONExtractString(shown, 'slot'), ' ', JSONExtractString(shown, 'status'), ': ',
                JSONExtractString(shown, 'summary'))
        ) AS detail
    FROM (SELECT *, if(change = 'recovered' AND recovery != '', recovery, evidence) AS shown, change, position
        FROM transitions ARRAY JOIN changes AS change, arrayEnumerate(changes) AS position
        WHERE id = {id:String} AND change != 'notified')

    UNION ALL

    SELECT revision, 1, 0, created_at, 'alert_created', channel, NULL,
        concat(kind, ', key ', key, ', SQL ', sql_version)
    FROM alerts WHERE incident = {id:String}

    UNION ALL

    SELECT revision, 2, attempts.number, attempted_at, concat('alert_', outcome), channel, NULL,
        if(error = '', kind, concat(kind, ': ', error))
    FROM attempts
    INNER JOIN (SELECT commit_id, channel, revision, kind FROM alerts WHERE incident = {id:String}) AS own
        USING (commit_id, channel)
)
ORDER BY at, revision, step, position, channel
