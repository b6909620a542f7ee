-- The runs that belong to a verdict row of the window. A stand-in does so only once it is given to a tenant.
row_runs AS (SELECT * FROM runs WHERE in_window AND NOT is_dispatch AND NOT (is_stand_in AND tenant = ''))
