-- A tenant with overrides is on a track of its own. Any other follows the job's, ''.
(its_job, its_tenant) -> if((its_job, its_tenant) IN (SELECT job, track FROM rules), its_tenant, '') AS track_of
