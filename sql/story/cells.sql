-- The cells of the job-by-slot grid (grid '') and of each job's tenant-by-slot grid. A column is one slot or,
-- with a step, a stretch of time. A cell stands for its worst row. The lines with the latest trouble are kept.
WITH
    cells AS
    (
        SELECT
            grid, if(grid = '', job, tenant) AS label,
            if(step = 0, toUnixTimestamp64Micro(slot),
                intDiv(toUnixTimestamp64Micro(slot), greatest(step, 1)) * step) AS column,
            count() AS rows,
            countIf(needs_action) AS bad_rows,
            argMin((job, tenant, slot, own_row, status, has(flags, 'late'), has(flags, 'retried')),
                (indexOf({statuses:Array(String)}, status), NOT has(flags, 'late'), NOT has(flags, 'retried'),
                    -toUnixTimestamp64Micro(slot), tenant, own_row)) AS worst
        FROM (SELECT *, arrayJoin(['', job]) AS grid FROM verdicts) AS twice
        INNER JOIN
        (
            SELECT grid, step
            FROM system.one ARRAY JOIN {grids:Array(String)} AS grid, {steps:Array(Int64)} AS step
        ) AS layouts USING (grid)
        GROUP BY grid, label, column
    )
SELECT grid, label, line
FROM
(
    SELECT
        grid, label, arraySort(groupArray((column, rows, bad_rows, worst))) AS line,
        row_number() OVER (
            PARTITION BY grid ORDER BY maxIf(column, bad_rows > 0) DESC, max(worst.6 OR worst.7) DESC, label
        ) AS rank
    FROM cells
    GROUP BY grid, label
)
WHERE rank <= {most_lines:Array(UInt32)}[indexOf({grids:Array(String)}, grid)]
ORDER BY grid, rank
