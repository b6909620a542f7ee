-- The rows whose stories are told, numbered in the order chosen, each with the limits that it was judged by.
SELECT picked.*, grace, timeout, heartbeat, max_attempts, stages
FROM
(
    SELECT
        *,
        row_number() OVER () AS number,
        toUnixTimestamp64Micro(slot) AS slot_at,
        toUnixTimestamp64Micro(began_at) AS row_began_at,
        toUnixTimestamp64Micro(last_event_at) AS row_last_at,
        toUnixTimestamp64Micro(rests_on) AS verdict_at,
        track_of(job, tenant) AS track
    FROM chosen
) AS picked
ANY LEFT JOIN rules ON picked.job = rules.job AND picked.track = rules.track AND policy_version = rules.version
