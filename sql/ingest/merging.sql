-- Whether the engine is merging `events`, and whether it should: a month has been left behind with parts enough
-- for a merge, the month being written has many, or somebody waits for a deletion.
WITH
    database = currentDatabase() AND table = 'events' AS of_events,
    months AS
    (
        SELECT count() AS parts, max(max_block_number) = max(max(max_block_number)) OVER () AS is_being_written
        FROM system.parts WHERE of_events AND active AND level = 0
        GROUP BY partition_id
    )
SELECT
    (SELECT count() FROM system.merges WHERE of_events) > 0 AS is_busy,
    (SELECT count() FROM months WHERE parts >= if(is_being_written, 40, 6))
        + (SELECT count() FROM system.mutations WHERE of_events AND NOT is_done) > 0 AS is_due
