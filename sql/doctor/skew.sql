-- Hosts whose clocks are off, by the lines stored in the last day. It reads the table, since the view hides the future.
-- A line that is stored before it was written shows a clock that is ahead. One that is behind looks like slow
-- delivery, unless a following shipper brings its lines, one after the other, all with the same delay.
WITH
    dateDiff('millisecond', occurred_at, ingested_at) / 1000 AS lag,
    {at:DateTime64(6, 'UTC')} - INTERVAL 1 DAY AS yesterday
SELECT
    if(host = '', source, host) AS origin,
    count() AS lines,
    -- The latest delivery decides, so that a mended clock is not reported.
    -argMax(lag, (ingested_at, occurred_at)) AS ahead,
    if(uniqIf(toStartOfMinute(ingested_at), shipper != '') >= 5 AND quantile(0.5)(lag) - min(lag) < 15,
        min(lag), 0) AS behind,
    argMax(job, (ingested_at, occurred_at)) AS latest_job
FROM events
WHERE hour >= yesterday - INTERVAL 1 DAY
    AND ingested_at BETWEEN yesterday AND least({at:DateTime64(6, 'UTC')}, {known_at:DateTime64(6, 'UTC')})
GROUP BY origin
HAVING ahead > 30 OR behind > 60
ORDER BY origin
