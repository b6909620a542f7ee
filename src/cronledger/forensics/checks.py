"""Runs the user's own checks: each `checks/*.sql` beside the config is a SELECT whose rows are trouble."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from cronledger.config import Config, values
from cronledger.forensics.inquiry import Inquiry
from cronledger.redaction import redact
from cronledger.store import Row, Store
from cronledger.text import plural
from cronledger.times import iso
from cronledger.verdicts import Judge

FOLDER = "checks"
TIME_LIMIT = timedelta(seconds=10)
MOST_ROWS = 10_000
LONGEST_TEXT = 500


@dataclass(frozen=True)
class Flag:
    """A check's rows for one job and tenant."""

    job: str
    tenant: str
    slot: datetime | None
    summary: str


@dataclass(frozen=True)
class Result:
    name: str
    #: Names the exact text of the file.
    version: str = ""
    flags: tuple[Flag, ...] = ()
    #: Why it could not run.
    error: str = ""


def run_checks(store: Store, config: Config, now: datetime) -> Iterator[Result]:
    """They share their views, in a session of their own."""
    folder = config.folder / FOLDER
    try:
        paths = sorted(folder.iterdir()) if config.path and folder.is_dir() else []
    except OSError as error:
        yield Result("*", error=f"cannot read {folder}: {error.strerror}.")
        return
    # A leading dot marks an editor's lock file, or a copy of macOS's attributes.
    if paths := [path for path in paths if path.suffix.lower() == ".sql" and path.name[0] != "."]:
        with store.session() as session:
            inquiry = Inquiry(Judge(session, config, now), timeout=TIME_LIMIT)
            for path in paths:
                yield _run(inquiry, path)


def _run(inquiry: Inquiry, path: Path) -> Result:
    result = Result(path.stem.encode(errors="replace").decode())
    try:
        text = values.file_text(path)
        result = replace(result, version=sha256(text.encode()).hexdigest()[:12])
        statement = inquiry.prepare_sql(text, {})
        rows = inquiry.rows(statement.first(MOST_ROWS + 1))
        if len(rows) > MOST_ROWS:
            raise ValueError(f"it gives more than the limit of {MOST_ROWS:,} rows.")
        return replace(result, flags=_flags(rows))
    except Exception as error:  # Whatever a check does, it must not cost the other alerts.
        return replace(result, error=redact(str(error))[:LONGEST_TEXT] or type(error).__name__)


def _flags(rows: list[Row]) -> tuple[Flag, ...]:
    grouped = defaultdict(list)
    for given in rows:
        row = {name.lower(): value for name, value in given.items()}
        if not isinstance(row.get("slot"), datetime | None):
            raise ValueError("its column `slot` is not a DateTime. Give it another name, or convert it.")
        grouped[_text(row.pop("job", None)), _text(row.pop("tenant", None))].append(row)
    return tuple(_flag(*key, own) for key, own in grouped.items())


def _flag(job: str, tenant: str, rows: list[Row]) -> Flag:
    newest = max((row for row in rows if row.get("slot")), key=lambda row: row["slot"], default=rows[0])
    summary = _text(newest.get("summary")) or ", ".join(
        f"{key} {_text(value)}" for key, value in newest.items()
    )
    more = f" (and {plural(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
    slot = newest.get("slot")
    return Flag(
        job, tenant, slot and slot.astimezone(UTC), redact(summary or "it gives a row")[:LONGEST_TEXT] + more
    )


def _text(value: object) -> str:
    return "" if value is None else iso(value) if isinstance(value, datetime) else str(value)
