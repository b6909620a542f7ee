"""The names under which loggers write what cronledger reads."""

from cronledger.config.ingest import EVENTS, Ingest

#: The keys of each field, the preferred first. Letter case and underscores make no difference.
KEYS = {
    # Each of these may hold prose or a name of the user's own, so all are read.
    "event_1": "event",
    "event_2": "event_type event_name",
    "event_3": "type",
    "msg": "msg",
    "job": "job job_name schedule_id",
    "run_id": "run_id",
    "tenant": "tenant tenant_id",
    "attempt": "attempt",
    "stage": "stage",
    "error_code": "error_code error.code",
    "count": "count tenant_count",
    "slot": "scheduled_for",
    "trace_id": "trace_id trace.id @tr otel_trace_id",
    "span_id": "span_id span.id @sp otel_span_id",
    # `time` is sometimes a duration, so a second key gets a chance.
    "time": "occurred_at time",
    "other_time": "timestamp @timestamp ts asctime @t datetime time_millis epoch_second",
    "nanos": "nano_of_second",
    "level": "level_name level log.level log_level severity @l",
    "host": "hostname host host.name machine_name",
    "message": "message @m rendered_message formatted_message @mt message_template",
    "template": "@mt message_template",
    "error_type": "error_type error.type exception.type exc_type",
    "error_message": "error_message error.message exception.message",
    "error": "err error exception thrown throwable",
    "trace": "exc_info @x stack stack_trace exception.stacktrace error.stack_trace",
    # Only Python can read these: an OTLP request, and a journal entry that came without its message.
    "trouble": "resource_logs __realtime_timestamp",
}

#: Objects whose keys count as the line's own, unless it has them itself.
BAGS = (
    "extra context properties state scopes mdc context_map kvp_list metadata fields attributes labels log"
    " instant"
)

LEVELS = {
    "trace": "10 verbose",
    "debug": "20",
    "info": "30 information",
    "warning": "40 warn",
    "error": "50",
    "fatal": "60 critical",
}


def spellings(names: str) -> list[str]:
    """Lower-case names in snake_case and in camelCase or PascalCase."""
    return list(dict.fromkeys(form for name in names.split() for form in (name, name.replace("_", ""))))


def event_names(settings: Ingest) -> dict[str, str]:
    known = {form: event for event in EVENTS for form in spellings(event)}
    return known | {name.lower(): event for name, event in settings.events.items()}
