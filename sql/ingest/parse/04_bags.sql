-- Objects such as `extra` and `Properties` hold more pairs. An array of objects is read as one.
WITH
    arrayFilter((value, number) -> number IN $bags, own_values, arrayReverse(own_numbers)) AS bags,
    arrayFlatten(arrayMap(
        bag -> JSONExtractKeysAndValues(bag, 'String'),
        arrayFlatten(arrayMap(bag -> if(startsWith(bag, '['), JSONExtractArrayRaw(bag), [bag]), bags))
    )) AS pairs
SELECT
    *, pairs.1 AS bag_keys, arrayMap(value -> trimBoth(value), pairs.2) AS bag_values,
    arrayReverse(arrayMap(key -> transform(lower(key), $keys, $numbers, 0::UInt8), bag_keys)) AS bag_numbers
FROM $previous
