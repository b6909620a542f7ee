-- The hours of each stretch that idless_reach.sql found.
SELECT
    toDateTime64(arrayJoin(range(intDiv(read_from, 3600000000), intDiv(read_until, 3600000000) + 1)) * 3600, 3, 'UTC'),
    job
FROM idless_reach
