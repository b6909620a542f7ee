-- Fills in a message template, as Serilog writes them: "Run {RunId} started".
SELECT * REPLACE (
    if(
        template = '' OR length(message) > 500 OR length(line) > 20000 OR position(message, '{') = 0,
        message,
        arrayStringConcat(arrayMap(
            part -> if((indexOf(keys, extract(part, '^\\x7B[@$$]?(\\w+)')) AS hole) > 0, values[hole], part),
            extractAll(message, '\\x7B[^\\x7B}]*}|[^\\x7B]+|\\x7B')
        ))
    ) AS message
)
FROM $previous
