-- A time in words, with its date only if that is not the slot's.
(time, its_slot) -> substring(
    toString(toDateTime64(intDiv(time, 1000000), 0, 'UTC')),
    if(intDiv(time, 86400000000) = intDiv(its_slot, 86400000000), 12, 1)
) AS clock_time
