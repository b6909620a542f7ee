-- The statements that keep an embedded store's folder small. An owner that wrote runs them as it exits,
-- because a short command is gone before the engine's background merges and clean-up get their turn.
WITH partitions AS
(
    SELECT
        format('`{}`.`{}`', database, table) AS name,
        countIf(active AND bytes_on_disk < 1000000) >= 16 OR countIf(active) >= 100 AS crowded,
        countIf(NOT active) > 0 AS littered
    FROM system.parts
    WHERE database != 'system'
    GROUP BY name, partition_id
)
SELECT arrayJoin(arrayConcat(
    -- This does the one cheapest merge. With a partition or FINAL, it would rewrite the large parts too.
    if(max(crowded), [format('OPTIMIZE TABLE {}', name)], []),
    -- See SWEEP in store/guard.py.
    [format('SYSTEM WAIT LOADING PARTS {}', name), format('ALTER TABLE {} DROP PARTITION ID \'none\'', name)]
))
FROM partitions
WHERE crowded OR littered
GROUP BY name;
