-- What happened and where to look, in words. They never hold the time of asking, so they are stable.
WITH
    intDiv(timeout, 1000000) AS seconds,
    replaceRegexpAll(
        concat(intDiv(seconds, 3600), 'h', intDiv(seconds, 60) % 60, 'm', seconds % 60, 's'),
        '^0h(?:0m)?|(h)0m0s$|(m)0s$', '\\1\\2'
    ) AS the_timeout,
    clock_time(rests_on, slot) AS the_moment,
    if(run_id = '', concat('the run of ', clock_time(began_at, slot)), concat('run ', run_id)) AS the_run,
    concat(the_run, ', attempt ', attempt, ', ') AS the_attempt,
    if(last_stage = '', '', concat(' after ', last_stage)) AS progress,
    if(next_stage = '', 'no end event', concat('no ', next_stage, ' completion event')) AS lacking,
    if(error_code = '', '', concat(' with ', error_code)) AS with_error,
    concat(the_attempt, 'failed', with_error, progress) AS the_failure,
    CASE if(own_reason = '', own_status, own_reason)
        WHEN 'waiting' THEN concat('no start yet; the grace lasts until ', the_moment)
        WHEN 'no_start' THEN concat(
            'no start by ', the_moment, if(causes = '', '; check the scheduler, the deploy and the host', causes))
        WHEN 'dispatched' THEN concat(
            'dispatched, but no start by ', the_moment, causes, '; check the launch of the worker')
        WHEN 'healthy' THEN concat(
            the_attempt, 'succeeded at ', the_moment,
            if(rests_on > clock + timeout, concat(', past its ', the_timeout, ' timeout'), ''))
        WHEN 'empty' THEN concat(
            the_attempt, 'succeeded with a count of ', ifNull(produced, 0), ', below ', ifNull(min_count, 0),
            '; check its input')
        WHEN 'attempts' THEN if(
            attempt_failed,
            concat(the_failure, '; no attempts are left; see the error'),
            concat(
                the_run, ' used up its attempts, the last failing', with_error, '; see the error',
                if(under_way, '', concat('; attempt ', attempt, ' began and did not end', progress))))
        WHEN 'incomplete' THEN concat(
            the_run, ' succeeded without this tenant',
            if(attempt_failed, concat(', which failed', with_error), ''), progress,
            if(attempt_failed OR next_stage = '', '', concat('; ', lacking)), '; check its partition')
        WHEN 'no_retry' THEN concat(the_failure, ' and no retry began by ', the_moment, '; check the retry loop')
        WHEN 'heartbeat' THEN concat(
            the_attempt, 'went silent', progress, '; no heartbeat since ', clock_time(heard_at, slot), ' and ', lacking)
        WHEN 'deadline' THEN concat(the_attempt, 'timed out', progress, '; ', lacking)
        WHEN 'restarts' THEN concat(
            the_run, ' had not succeeded by ', the_moment,
            '; look for a crash loop, or an earlier attempt that never ended')
        ELSE if(
            attempt_failed,
            concat(the_failure, '; a retry is due by ', the_moment),
            concat(
                the_attempt, 'is running', if(next_stage = '', progress, concat(' ', next_stage)),
                '; next deadline ', the_moment))
    END AS story
SELECT
    judged.*,
    concat(
        multiIf(
            status = 'paused', 'paused: ',
            status = 'unobserved', concat('shipper ', shipper, ' has not reported this far; so far: '),
            has(flags, 'unconfirmed'), concat('unconfirmed, as shipper ', shipper, ' is behind: '),
            ''),
        story,
        if(under_way AND own_reason IN ('attempts', 'restarts'), concat('; attempt ', attempt, ' is under way'), '')
    ) AS summary
FROM judged
ANY LEFT JOIN hints USING (job, tenant, slot)
