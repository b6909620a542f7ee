"""The `[server]` table."""

from dataclasses import dataclass
from pathlib import Path

from cronledger.config import values
from cronledger.config.table import setting


@dataclass(frozen=True)
class Server:
    ingest_token: str | None = setting(values.ascii_line, None, secret=True)
    read_token: str | None = setting(values.ascii_line, None, secret=True)
    admin_token: str | None = setting(values.ascii_line, None, secret=True)
    ping_key: str | None = setting(values.ascii_line, None, secret=True)


def generated_token(data_folder: Path, name: str) -> str:
    """What `serve` has generated for a key that is unset. Raises ValueError if that cannot be read."""
    return values.ascii_line(values.file_text(data_folder / name))
