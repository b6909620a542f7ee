-- Whether a batch from one source may hold repeats: whether anything but this reading has stored a line in its time.
SELECT count() > 0
FROM
(
    SELECT 1 FROM events
    WHERE hour BETWEEN toStartOfHour({first:DateTime64(6, 'UTC')}) AND {last:DateTime64(6, 'UTC')}
        AND occurred_at BETWEEN {first:DateTime64(6, 'UTC')} AND {last:DateTime64(6, 'UTC')}
        AND (source != {sources:Array(String)}[1] OR toUnixTimestamp64Micro(ingested_at) < {since:Array(Int64)}[1])
    LIMIT 1
)
