-- What is known of each job and tenant, whatever the window. locate/sightings.sql fills it.
CREATE OR REPLACE TEMPORARY TABLE sightings
(
    job String, tenant String, shipper String, is_dispatch Bool, first_at Int64, last_at Int64, is_expired Bool
) ENGINE = Memory;
