-- The parser: each file here is one step, and reads the one before it as $$previous. cronledger.ingest.parser
-- chains those that a batch needs, and fills in each $$name.
SELECT (piece, first_line + number - 1) AS place, text, '' AS envelope_time
FROM (SELECT piece, first_line, splitByChar('\n', text) AS texts FROM ingest_chunks)
ARRAY JOIN texts AS text, arrayEnumerate(texts) AS number
WHERE length(text) > endsWith(text, '\r')
