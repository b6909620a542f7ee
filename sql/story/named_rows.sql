-- Rows that are named by job, tenant, slot and `own_row`, in the order given.
SELECT verdicts.*
FROM verdicts
INNER JOIN
(
    SELECT
        named.1 AS job, named.2 AS tenant, fromUnixTimestamp64Micro(named.3, 'UTC') AS slot,
        named.4 AS own_row, place
    FROM (SELECT {names:Array(Tuple(String, String, Int64, String))} AS names)
    ARRAY JOIN names AS named, arrayEnumerate(names) AS place
) AS wanted USING (job, tenant, slot, own_row)
ORDER BY place
