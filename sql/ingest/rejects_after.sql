-- The next page of rejects to retry: 20,000 of them, or about 16 MB.
SELECT source, position, line_hash, reason, line
FROM
(
    SELECT *, sum(length(line)) OVER (ORDER BY position, line_hash) - length(line) AS bytes_before
    FROM
    (
        SELECT * FROM rejects FINAL
        WHERE (position, line_hash) > ({after:Array(UInt64)}[1], {after:Array(UInt64)}[2])
            AND NOT mended AND NOT arrayExists(ending -> endsWith(reason, ending), {hopeless:Array(String)})
        ORDER BY position, line_hash
        LIMIT 20000
    )
)
WHERE bytes_before < 16000000
ORDER BY position, line_hash
