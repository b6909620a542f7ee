-- The event that a line names, and what each of its times means.
SELECT *, $event AS event, $readings
FROM (SELECT *, if(length(slot) = 10 AND slot LIKE '%-%', slot || ' 00:00', slot) AS slot_time FROM $previous)
