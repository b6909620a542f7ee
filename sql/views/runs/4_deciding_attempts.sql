-- A run is told by one attempt: the one that succeeded, else the highest.
SELECT
    *,
    arrayMax(arrayFilter(
        (_, e) -> NOT succeeded OR (e.kind = 'succeeded' AND e.at = first_success_at), attempts, events)) AS attempt,
    arrayFilter((_, number) -> number = attempt, arrayZip(events.at, events.kind, events.stage), attempts) AS told,
    arrayFilter((_, failed) -> failed,
        arrayZip(events.at, attempts, events.error_code, events.error_message), is_failure) AS failures
FROM numbered_runs
