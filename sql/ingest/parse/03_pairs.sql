-- The one parse of a line, into its keys and values. It reads the redacted line, so no secret can reach a column.
-- The keys are numbered, and listed from the last to the first, because of a repeated key the last counts.
WITH JSONExtractKeysAndValues($json, 'Nullable(String)') AS pairs
SELECT
    place, text, envelope_time, line, pairs.1 AS own_keys,
    arrayMap(value -> trimBoth(assumeNotNull(value)), pairs.2) AS own_values,
    arrayReverse(arrayMap(key -> transform(lower(key), $keys, $numbers, 0::UInt8), own_keys)) AS own_numbers
FROM (SELECT *, toValidUTF8(trimRight($redacted, '\r ')) AS line FROM $previous)
