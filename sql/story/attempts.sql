-- Each attempt of each told row. A further start under the same number, as in a crash loop, is one more attempt.
WITH
    9000000000000000000 AS never,
    sorted AS
    (
        SELECT
            number, job, tenant, slot, run_id, ordinal, shared, placed_by, has_start_or_end, succeeded_at,
            arraySort((_, attempt, position) -> (attempt, position),
                story, story_attempts, arrayEnumerate(story)) AS in_order,
            arraySort(story_attempts) AS numbers,
            arrayMap((kind, nth_of_kind, nth) -> nth = 1 OR (kind = 'started' AND nth_of_kind > 1),
                in_order.kind, arrayEnumerateUniq(numbers, in_order.kind), arrayEnumerateUniq(numbers)) AS begins
        FROM row_runs
        INNER JOIN (SELECT number, job, tenant, slot_at AS slot, own_row FROM told) AS wanted
            USING (job, tenant, slot, own_row)
    ),
    pieces AS
    (
        SELECT
            number, job, tenant, slot, run_id, ordinal, shared, placed_by, has_start_or_end, succeeded_at,
            attempt, events,
            greatest(events.at[indexOf(events.kind, 'started')], events.at[1]) AS clock,
            events.at[-1] AS last_at,
            arrayFirst((at, kind) -> kind = 'failed' AND at >= clock, events.at, events.kind) AS failed_at,
            arrayFilter((_, kind) -> kind = 'succeeded', events.at, events.kind) AS successes,
            arrayFilter((_, kind) -> kind = 'heartbeat', events.at, events.kind) AS beats
        FROM sorted
        ARRAY JOIN
            arraySplit((_, first) -> first, in_order, begins) AS events,
            arrayFilter((_, first) -> first, numbers, begins) AS attempt
    ),
    attempts AS
    (
        SELECT
            number, job, tenant, slot, run_id, ordinal, shared, placed_by, succeeded_at, attempt, clock, last_at,
            multiIf(
                has(successes, succeeded_at), 'succeeded',
                failed_at > 0, 'failed',
                succeeded_at = 0 AND notEmpty(successes), 'incomplete',
                'open') AS outcome,
            CASE outcome WHEN 'succeeded' THEN succeeded_at WHEN 'failed' THEN failed_at WHEN 'open' THEN never
                ELSE last_at END AS ended_at,
            -- A shared run hands its tenants only some of its heartbeats, so they cannot be counted there.
            if(shared AND tenant != '', 0, length(beats)) AS heartbeats,
            beats[-1] AS last_heartbeat_at,
            arrayMap(e -> (e.at, toString(e.kind), e.stage, e.error_code, e.error_message, e.count, e.tenant),
                arrayFilter(e -> e.kind != 'heartbeat', events)) AS marks,
            has_start_or_end < max(has_start_or_end) OVER (PARTITION BY number) AS set_aside
        FROM pieces
    )
SELECT
    *,
    row_number() OVER so_far AS position,
    count() OVER (PARTITION BY number) AS attempts_in_row,
    countIf(outcome = 'failed') OVER so_far AS failures_so_far,
    -- Until the next attempt replaces it, or a success covers it.
    least(leadInFrame(clock, 1, toInt64(never)) OVER later, min(if(succeeded_at > 0, succeeded_at, never)) OVER later)
        AS watched_until
FROM attempts
WINDOW
    so_far AS (PARTITION BY number ORDER BY clock, attempt, run_id, ordinal, last_at ROWS UNBOUNDED PRECEDING),
    later AS (PARTITION BY number, set_aside ORDER BY clock, attempt, run_id, ordinal, last_at
        ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
