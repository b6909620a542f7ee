-- The type and the message of the error that a line tells of, in an object, a text or a trace.
-- Few lines have an error, so this maps over one element or none.
SELECT
    *,
    arrayMap(
        (object, python, leading, traced) -> (
            arrayFirst(x -> x != '', [object.1, object.2, object.3, object.4, object.5, object.6, object.7, python[1],
                leading[1], traced[1]]),
            arrayFirst(x -> x != '', [object.8, object.9, object.10, object.11, python[2], leading[2], traced[2]])
        ),
        found.1, found.2, found.3, found.4
    )[1] AS fault
FROM
(
    SELECT
        *,
        arrayMap(
            (error, trace) -> (
                JSONExtract(
                    if(startsWith(error, '[{'), JSONExtractRaw(error, 1), if(startsWith(error, '{'), error, '')),
                    'Tuple(type String, name String, class String, className String, exc_type String, Type String,
                        code String,
                           message String, value String, exc_value String, Message String)'
                ),
                extractGroups(if(trace = '', error, trace), $python_error),
                extractGroups(if(startsWith(error, 'Traceback'), '', error), $leading_error),
                extractGroups(if(startsWith(trace, 'Traceback'), '', trace), $leading_error)
            ),
            arrayResize([if(error IN ('true', 'false', '{}'), '', error)], error != '' OR trace != '' AS has_error),
            arrayResize([if(trace IN ('true', 'false'), '', trace)], has_error)
        ) AS found
    FROM $previous
)
