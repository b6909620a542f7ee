-- The start of the day that an event's `scheduled_for` names. It is a key of the projection job_hours.
time -> toInt64(toDate32(time)) * 86400000000 AS named_day
