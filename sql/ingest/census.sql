-- Which of the patterns that call for an optional step of sql/ingest/parse a batch holds. One look at its text costs
-- much less than planning those steps, and running them on every line. A false alarm costs only time.
SELECT groupUniqArrayArray(multiMatchAllIndices(text, $signs)) FROM ingest_chunks
