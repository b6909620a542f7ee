-- What one round of parsing made of each piece of a batch.
SELECT
    piece,
    groupUniqArrayArray(surprises) AS surprises,
    countIf(outcome = 'stored') AS readable,
    countIf(outcome = 'skipped') AS skipped,
    countIf(outcome = 'stored' AND event != '') AS events,
    countIf(outcome = 'stored' AND is_zoneless) AS zoneless,
    countIf(outcome = 'stored' AND has_bad_slot) AS bad_slots,
    minIf(occurred_at, outcome = 'stored') AS first,
    maxIf(occurred_at, outcome = 'stored') AS last,
    groupArrayIf(
        (position, toString(outcome), toValidUTF8(refused_text), envelope_time, own_time), outcome > 'skipped'
    ) AS refusals
FROM ingest_lines
WHERE intDiv(id, 0x100000000) = {round:UInt64}
GROUP BY piece
