-- Picks each field's value: from the line's own keys before a bag's, and by its preferred name first.
-- Of the many known keys a log uses few, so only those that are expected are looked for. A line that has another
-- one says so in `surprises`, and its batch is parsed again.
WITH $all_keys AS keys, $all_values AS values
SELECT
    place, text, envelope_time, line, keys, values, empty(own_keys) AS is_keyless,
    arrayFilter(number -> number > $expected, $all_numbers) AS surprises,
    $picks
FROM $previous
