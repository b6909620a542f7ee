-- An expected tenant takes part in each shared run of the slot that never named it, unless another run
-- succeeded for it. It gets a copy of that run's stand-in.
WITH named AS (SELECT * FROM runs WHERE NOT (is_stand_in OR is_dispatch OR unscheduled))
SELECT stand_ins.* REPLACE (expected.tenant AS tenant)
FROM expected
INNER JOIN (SELECT * FROM runs WHERE is_stand_in AND NOT unscheduled) AS stand_ins
    ON expected.job = stand_ins.job AND expected.slot = stand_ins.slot
WHERE expected.tenant != ''
    AND (expected.job, expected.tenant, expected.slot)
        NOT IN (SELECT job, tenant, slot FROM named WHERE succeeded_at > 0)
    AND (expected.job, expected.tenant, expected.slot, stand_ins.run_id)
        NOT IN (SELECT job, tenant, slot, run_id FROM named)
