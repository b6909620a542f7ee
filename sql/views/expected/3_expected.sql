-- Each expected tenant at each of those slots. A due slot that expects nobody in particular expects tenant ''.
SELECT job, member.1 AS tenant, slot, member.2 AS is_due
FROM
(
    SELECT
        job, slot,
        groupArrayIf((tenant, is_due),
            tenant != '' AND slot >= expected_from AND NOT is_within(slot, retired)) AS tenants,
        max(is_due AND track = '') AS slot_is_due
    FROM due_slots
    LEFT JOIN rosters USING (job, track, valid_from)
    GROUP BY job, slot
)
ARRAY JOIN if(empty(tenants) AND slot_is_due, [('', 1)], tenants) AS member
