-- The latest rejects that were the last line of their source, and perhaps only half written.
SELECT source, position, reason, line
FROM rejects FINAL
WHERE endsWith(reason, {unfinished:String}) AND NOT mended
ORDER BY rejected_at DESC
LIMIT 100
