-- Takes off what CRI, `docker compose logs` and `kubectl logs` put before a line's JSON, and keeps its time.
WITH
    left(outer.text, greatest(multiSearchFirstPosition(outer.text, ['{"', '{ "']), 1) - 1) AS before,
    if(before != '' AND match(before, $prefix), before, '') AS prefix
SELECT place, substring(outer.text, length(prefix) + 1) AS text,
    if(prefix = '', '', extract(prefix, $stamp)) AS envelope_time
FROM $previous AS outer
