-- An expression: the JSON to read for a line. loguru's fields lie under `record`, among much else.
if(
    startsWith(line, '{"text":') AND position(line, '"record":') > 0,
    toJSONString(map(
        'extra', (JSONExtract(
            line, 'record',
            'Tuple(extra String, message String, exception String, level Tuple(name String),
                time Tuple(timestamp String))'
        ) AS record).1,
        'message', record.2, 'exception', record.3, 'level', record.4.1, 'time', record.5.1
    )),
    line
)
