-- Each told row's events and context lines. Of many, the warnings and the latest are kept. A row finds the two
-- ends of its stretch of each stream, so a chatty job's lines are never copied for each of its tenants.
WITH
    instants AS
    (
        SELECT (job, tenant, run_id, stream) AS source, at, min(position) AS opens, max(position) AS closes
        FROM told_lines GROUP BY ALL
    ),
    wanted AS
    (
        SELECT
            *, arrayJoin(['stages', 'attempts', 'warnings', 'chatter']) AS stream,
            (job, tenant, run_id, stream) AS source
        FROM told_places
    ),
    stretches AS
    (
        SELECT number, job, tenant, run_id, stream, first.opens AS first_position, last.closes AS last_position
        FROM wanted
        ASOF INNER JOIN instants AS first ON wanted.source = first.source AND since <= first.at
        ASOF INNER JOIN instants AS last ON wanted.source = last.source AND until >= last.at
    ),
    stream IN ('warnings', 'chatter') AS is_context,
    (at, kind, run_id, tenant, said, details) AS line
SELECT
    number,
    groupArrayIf(line, NOT is_context) AS of_events,
    arraySlice(arraySort(groupArrayIf((stream = 'chatter', -at, line), is_context)), 1, {most_context:UInt32}).3
        AS of_context,
    sumIf(last_position - first_position + 1, is_context AND position = last_position) AS context_lines
FROM told_lines
INNER JOIN
(
    WITH if(stream IN ('warnings', 'chatter'), {most_context:UInt32}, 100) AS most
    SELECT *, arrayJoin(range(greatest(first_position, last_position + 1 - most), last_position + 1)) AS position
    FROM stretches
) AS kept USING (job, tenant, run_id, stream, position)
GROUP BY number
