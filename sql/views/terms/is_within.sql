-- Whether a time lies in one of these spans, each [from, until).
(time, spans) -> arrayExists(span -> time >= span.1 AND time < span.2, spans) AS is_within
