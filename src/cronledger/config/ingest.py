"""The `[ingest]` table."""

from dataclasses import dataclass
from typing import Any

from cronledger.config import values
from cronledger.config.table import as_table, refuse_unknown, setting
from cronledger.redaction import MASK, redact

EVENTS = ("run_dispatched", "run_started", "heartbeat", "stage_finished", "run_failed", "run_succeeded")

#: The fields that `[ingest.fields]` can give a path for.
FIELDS = (
    *("event", "job", "run_id", "tenant", "attempt", "stage", "error_code", "count", "scheduled_for"),
    *("trace_id", "span_id", "occurred_at", "level", "host", "message", "error_type", "error_message"),
)


def _paths(value: Any) -> dict[str, str]:
    refuse_unknown(as_table(value), set(FIELDS))
    return values.map_of(_path)(value)


def _path(value: Any) -> str:
    """Every line would give `[redacted]`, and so all runs or tenants would be taken for one."""
    path = values.text(value)
    if any(MASK in redact(f'"{key}": "x"') for key in path.split(".")):
        raise ValueError(f"{path!r} names a secret, so its value is redacted. Log it under another key.")
    return path


def _zone(value: Any) -> str:
    """The engine applies this one, and lacks the copies that some hosts keep."""
    if (zone := values.zone(value)).startswith(("posix", "right/")):
        raise ValueError(f"{zone!r} is known only to this host. Use an IANA name such as 'Europe/Berlin'.")
    return zone


def _event_names(value: Any) -> dict[str, str]:
    return values.map_of(values.one_of(*EVENTS))(_undotted(as_table(value)))


def _undotted(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `import.completed = ...` as a table in a table."""
    flat: dict[str, Any] = {}
    for key, item in table.items():
        if isinstance(item, dict):
            flat |= {f"{key}.{rest}": name for rest, name in _undotted(item).items()}
        else:
            flat[key] = item
    return flat


@dataclass(frozen=True)
class Ingest:
    timezone: str | None = setting(_zone, None)
    keep: str = setting(values.one_of("line", "fields"), "line")
    fields: dict[str, str] = setting(_paths, {})
    events: dict[str, str] = setting(_event_names, {})
