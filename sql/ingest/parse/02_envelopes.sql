-- Takes a line out of the JSON in which Docker or Fluent Bit (log), journald (MESSAGE) or Vector (message) put it.
WITH JSONExtract(
    if(multiSearchAny(outer.text, $envelope_marks), outer.text, ''),
    'Tuple(log String, MESSAGE String, message String, time String, __REALTIME_TIMESTAMP String, timestamp String,
           date String, job String, event String)'
) AS envelope
SELECT
    place,
    multiIf(
        -- A worker's own event may have a key of the same name.
        envelope.8 != '' AND envelope.9 != '', outer.text,
        envelope.2 != '', envelope.2,
        startsWith(envelope.1, '{'), trimRight(envelope.1, '\n'),
        startsWith(envelope.3, '{'), envelope.3,
        outer.text
    ) AS text,
    multiIf(
        envelope.4 != '', envelope.4, envelope.5 != '', envelope.5, envelope.6 != '', envelope.6,
        envelope.7 != '', envelope.7, outer.envelope_time
    ) AS envelope_time
FROM $previous AS outer
