-- A follower reports every ten seconds, and each pass wants only the latest of that.
-- The parts that exist already are left as they are: they are read in full, but do not grow.
ALTER TABLE shipper_reports ADD PROJECTION IF NOT EXISTS progress
(
    SELECT shipper, max(read_through), max(reported_at) GROUP BY shipper
);
