-- The alerts of the incidents that took in these verdict rows, from that moment on.
-- Reads deliveries.sql as `deliveries`.
WITH taken_in AS
(
    SELECT id AS incident, new_slot AS slot, min(revision) AS since_revision
    FROM transitions
    ARRAY JOIN new_slots AS new_slot
    WHERE subject = '' AND bad_slot >= fromUnixTimestamp64Micro(arrayMin({slots:Array(Int64)}), 'UTC')
        AND (job, tenant, toUnixTimestamp64Micro(new_slot)) IN (
            SELECT arrayJoin(arrayZip({jobs:Array(String)}, {tenants:Array(String)}, {slots:Array(Int64)})))
    GROUP BY id, new_slot
)
SELECT job, tenant, slot, incident, key, kind, channel, stage, created_at, attempted_at, outcomes, errors, delivered_at
FROM deliveries
INNER JOIN taken_in USING (incident)
WHERE revision >= since_revision AND job IN {jobs:Array(String)}
ORDER BY revision, job, tenant, slot, stage, channel
