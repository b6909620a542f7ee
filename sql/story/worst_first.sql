-- The rows to tell, worst first. In `brief`, rows that went the same way are told once, and
-- trouble alone if there is any.
SELECT *
FROM verdicts
WHERE NOT {brief:Bool} OR needs_action OR NOT (SELECT max(needs_action) FROM verdicts)
ORDER BY
    NOT needs_action, tenant != '', indexOf({statuses:Array(String)}, status), empty(flags),
    slot DESC, job, tenant, own_row
LIMIT 1 BY
    job, status, reason, last_stage, error_code, tenant = '', if({brief:Bool}, '', toString((tenant, slot, own_row)))
LIMIT if({brief:Bool}, 3, 10000)
