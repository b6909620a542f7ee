-- A slot falls at each whole interval into a silence. The run that ends the silence fills the last of them.
-- A slot whose grace the silence did not outlast is not expected: a long run's own end may have broken it.
WITH
    greatest(1, intDiv(greatest(valid_from, slots_from) - began + every - 1, every)) AS first_step,
    intDiv(least(ended, read_until, valid_until - 1) - began, every) AS last_step
SELECT
    job,
    clock AS tenant,
    cityHash64(job, clock) AS calendar,
    began + every * arrayJoin(range(first_step, greatest(first_step, last_step + 1))) AS slot,
    ended AS closes_at,
    slot BETWEEN since AND until AND ended > slot + grace AS is_due
FROM silences
INNER JOIN (SELECT * EXCEPT listed, empty(listed) AS expects_all FROM intervals) AS versions USING (job, per_tenant)
WHERE ended - began >= every
    AND (clock = '' OR expects_all
        OR (job, valid_from, clock) IN (SELECT job, valid_from, arrayJoin(listed) FROM intervals))
