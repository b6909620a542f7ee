"""Tells what kind of file each source is, by what is in it."""

import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cronledger.adoption.crontab import ENTRY, read_crontab
from cronledger.adoption.documents import load_json, load_yaml
from cronledger.adoption.draft import Draft
from cronledger.adoption.healthchecks import read_checks
from cronledger.adoption.kubernetes import read_cronjobs
from cronledger.config import load_config, values
from cronledger.config.ingest import Ingest
from cronledger.errors import UsageError

_HEAD = 2**16
_STDIN = "standard input"
_MANIFEST = re.compile(r"""(?m)^[\s-]{0,8}["']?(?:apiVersion["']?\s*:\s|kind["']?\s*:\s+["']?CronJob)""")
_JSON_CLUE = re.compile(r'(?m)"(apiVersion)"\s*:|"n_pings"\s*:|^\{\s*"checks"\s*:\s*\[')
_JSON_LINE = re.compile(r'(?m)^[^#{\n]*\{"')
_KINDS = "a crontab, Kubernetes CronJobs, a Healthchecks export or JSON logs"


def draft_from(paths: Sequence[Path], zone: str | None = None, config_path: Path | None = None) -> Draft:
    """`-` is standard input. Of a job in several sources, what is declared goes before what logs suggest."""
    draft, logs = Draft(), {}
    with tempfile.NamedTemporaryFile(prefix="cronledger-") as piped:
        for given in dict.fromkeys(paths):
            path, source = given, str(given)
            if source == "-":
                shutil.copyfileobj(sys.stdin.buffer, piped)
                piped.flush()
                path, source = Path(piped.name), _STDIN
            for file in _files(path):
                name = source if file == path else str(file)
                if declared := read_declared(file, name, zone):
                    draft.take_in(declared)
                else:
                    logs[file] = source
        if logs:
            from cronledger.adoption.logs import read_logs

            ingest = load_config(config_path).ingest if config_path else Ingest()
            draft.take_in(read_logs(list(logs), ", ".join(dict.fromkeys(logs.values())), zone, ingest))
            draft.notes = [note.replace(piped.name, _STDIN) for note in draft.notes]
    if not draft.jobs:
        named = ", ".join(_STDIN if str(path) == "-" else str(path) for path in paths)
        raise UsageError("\n".join([f"found no job in {named}. --from takes {_KINDS}.", *draft.notes]))
    return draft


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if file.is_file() and "/." not in f"/{file.relative_to(path)}"
    )


def read_declared(path: Path, source: str, zone: str | None) -> Draft | None:
    """None for anything else, which may be logs."""
    with path.open("rb") as file:
        # Without NULs, UTF-16 is recognised too, and is then refused by name.
        head = file.read(_HEAD).replace(b"\0", b"").decode("utf-8-sig", errors="ignore").replace("\r", "\n")
    # YAML may hold JSON, in an annotation.
    if (clue := _JSON_CLUE.search(head)) and (not clue[1] or head.lstrip()[:1] in ("{", "[")):
        if (document := load_json(_text(path, source), source)) is None:
            return None
        return read_cronjobs([document], source, zone) if clue[1] else read_checks(document, source)
    if _MANIFEST.search(head):
        return read_cronjobs(load_yaml(_text(path, source), source), source, zone)
    # A stray line in a log may look like an entry.
    if len(ENTRY.findall(head)) > len(_JSON_LINE.findall(ENTRY.sub("", head))):
        return read_crontab(_text(path, source), source, path.absolute(), zone)
    return None


def _text(path: Path, source: str) -> str:
    try:
        return values.file_text(path)
    except ValueError as error:
        raise UsageError(str(error).replace(str(path), source)) from None
