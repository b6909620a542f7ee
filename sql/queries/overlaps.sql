-- Runs that began while an earlier run of the same job and tenant was still logging.
-- reach: 7d
WITH neighbours AS
(
    SELECT *, max((last_event_at, run_id, slot)) OVER earlier AS other
    FROM runs
    WINDOW earlier AS (PARTITION BY job, tenant ORDER BY began_at, run_id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT
    job, tenant, slot, run_id, began_at, other.2 AS earlier_run, other.3 AS earlier_slot,
    round(dateDiff('microsecond', began_at, least(other.1, last_event_at)) / 1e6, 3) AS overlap_seconds
FROM neighbours
WHERE began_at < other.1
ORDER BY began_at, job, tenant
