-- A verdict of absence is `unobserved` while the job's shipper has not reported past the moment that it rests on.
-- After `blind_for` the verdict stands, unconfirmed.
WITH
    judged.status IN ('missed', 'timed_out') AND followed_by != '' AND read_through <= rests_on AS unread,
    {at:Int64} <= rests_on + blind_for AS may_catch_up
SELECT * EXCEPT (followed_by, read_through) REPLACE (
    if(unread AND may_catch_up, 'unobserved', judged.status) AS status,
    if(unread AND NOT may_catch_up, arrayPushBack(judged.flags, 'unconfirmed'), judged.flags) AS flags,
    followed_by AS shipper)
FROM paused_rows AS judged
ANY LEFT JOIN (SELECT job, shipper AS followed_by, read_through FROM job_shippers) AS shippers USING (job)
