-- An insert writes its part as one file of data, whatever its size. With a file for each column it waits for a
-- hundred fsyncs. Merged parts get those files as before.
ALTER TABLE events MODIFY SETTING min_level_for_wide_part = 1;
