-- An expression: the instant for the wall time $$clock in $$zone. There is one only if exactly one of the offsets
-- in force around it leads back to it.
arrayMap(fits -> if(length(fits) = 1, fits[1], 0), [arrayFilter(
    instant -> instant + timezoneOffset(toDateTime(intDiv(instant, 1000000), $zone)) * 1000000 = $clock,
    arrayDistinct(arrayMap(
        near -> $clock - timezoneOffset(toDateTime(intDiv(near, 1000000), $zone)) * 1000000,
        [$clock - 86400000000, $clock + 86400000000]
    ))
)])[1]
