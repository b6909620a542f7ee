-- Everything that may explain each missed row, in words.
SELECT
    job, tenant, slot,
    concat(
        if(overrun.1 = 0, '', concat(
            '; the previous run', if(overrun.2 = '', '', concat(', ', overrun.2, ',')), ' was still going')),
        if(last_tenant_began_at = 0, '', concat(
            '; other tenants were still starting at ', clock_time(last_tenant_began_at, slot),
            ', so the grace may be too short')),
        if(zone_offset = 0, '', concat(
            '; an unscheduled run began ', abs(zone_offset), if(zone_offset < 0, 'h earlier', 'h later'),
            ', so the time zone may be wrong'))
    ) AS causes
FROM misses
ANY LEFT JOIN nearby_runs USING (job, tenant, slot)
ANY LEFT JOIN slow_starts USING (job, slot)
