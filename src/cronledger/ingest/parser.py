"""Chains the steps in sql/ingest/parse, the one parser, and fills them in for a config."""

import re
from collections.abc import Mapping, Set
from functools import cache
from string import Template

from cronledger import redaction
from cronledger.config.ingest import Ingest
from cronledger.ingest import vocabulary
from cronledger.ingest.lines import LONGEST_LINE
from cronledger.ingest.literals import text, texts
from cronledger.ingest.picking import Picks, first_of
from cronledger.sqlfiles import SQL_FOLDER, read_sql
from cronledger.store import Store

_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d(?::(?:[0-5]\d|60)(?:[.,]\d+)?)?"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_WALL_TIME = (
    rf"(?:\d\d\d\d[-/]\d\d[-/]\d\d[Tt ]{_CLOCK}"
    r"|\d{8}T(?:[01]\d|2[0-3])[0-5]\d[0-5]\d"
    rf"|(?:[A-Z][a-z][a-z], )?\d\d? {_MONTH} \d\d\d\d {_CLOCK})"
)
_ZONE = r" ?(?:[Zz]|UTC|GMT|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)"
LOCAL_TIME = f"^{_WALL_TIME}$"

# What may stand before a line's JSON: a BOM, a compose service or a pod, a time, CRI's stream and tag.
STAMP = r"(?:\d\d\d\d-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)|\d{10,19}(?:\.\d+)?)"
_PREFIX = rf"^\x{{FEFF}}?(?:\S+ +\| ?(?:\x1b\[0m ?)?|\[pod/\S+\] )?(?:{STAMP} )?(?:std(?:out|err) [FP] )?\s*$"

# What the engine could not read as an object, and Python may: part of one, an array with one in it, or bytes.
_JSON_LIKE = (
    r'^(?:\{\s*(?:[^}\s]|$|\}.)|\[\s*\{|\[\d+,\d+,)|"\s*:.*\},?$|^\[\s*[-\d"ntf][^\]]*,\s*\{\s*".*\]$'
)

ENVELOPE_MARKS = ('"log":"{', '"log": "{', '"__REALTIME_TIMESTAMP"', '"source_type":', '"logtag":')

# The patterns in a batch's text that call for something optional.
_SIGNS = [
    ("prefixes", r"(?:\A|\n)[^{]"),
    ("loguru", '"record":'),
    *(("envelopes", re.escape(mark)) for mark in ENVELOPE_MARKS),
    *(("secrets", clue) for clue in redaction.CLUES),
]

# Python names the error below a trace's last frame, or in a group's first box; Node, Java and .NET on the
# first line, if anywhere.
_PYTHON_ERROR = (
    r"(?s)^(?:Traceback(?:.*\n  )?[^\n]*\n|\+ Exception Group.*?\n    \| )"
    r"([A-Za-z_][\w.]*)(?:: ([^\n]*)|\s*$)"
)
_LEADING_ERROR = r"^(?:([\w.$]*(?:Error|Exception)\w*)(?: [(\[][\w-]+[)\]])?(?:: |$|\r?\n))?([^\r\n]*)"

_STEPS = sorted(path.stem for path in (SQL_FOLDER / "ingest" / "parse").glob("*.sql"))
# Optimising the plan, as by merging the steps into one expression, takes longer than it saves.
# Blocks stay small and apart, so that they fit a core's cache and later queries can share them out.
_SETTINGS = (
    "SETTINGS query_plan_enable_optimizations = 0, compile_expressions = 0, max_block_size = 4096,"
    " max_insert_threads = 4, min_insert_block_size_rows = 0, min_insert_block_size_bytes = 0"
)


def census(store: Store, whole: bytes | None) -> set[str]:
    """What the text in ingest_chunks calls for. Python looks at a small text, given as `whole`, sooner than
    the engine has compiled the patterns."""
    if whole is None:
        return {_SIGNS[number - 1][0] for number in store.value(_filled("census", _constants()))}
    decoded = whole.decode(errors="replace")
    needs = {need for need, sign in _SIGNS if need != "secrets" and re.search(sign, decoded)}
    return needs | {"secrets"} if redaction.may_hold_secret(decoded) else needs


def parse(settings: Ingest, needs: Set[str], picks: Picks) -> str:
    """A query for the lines of ingest_chunks, parsed."""
    fields = picks.of_field
    steps = {
        "prefixes": "prefixes" in needs,
        "envelopes": "envelopes" in needs,
        "bags": picks.has_bags,
        "templates": "template" in fields,
        "errors": "error" in fields or "trace" in fields,
    }
    times = {
        "time": "time" in fields,
        "other_time": "other_time" in fields,
        "envelope_time": steps["prefixes"] or steps["envelopes"],
        "slot_time": "slot" in fields,
    }
    names = {
        **_constants(),
        **picks.names(),
        "redacted": _constants()["redacted"] if "secrets" in needs else "text",
        "json": _filled("loguru", {}) if "loguru" in needs else "line",
        "event": _event(settings, fields),
        "readings": ", ".join(
            _reading(time, settings.timezone) if is_given else f"0 AS {time}_shape, 0::Int64 AS {time}_at"
            for time, is_given in times.items()
        ),
        "fault": "fault" if steps["errors"] else "('', '')",
        "kept": "line" if settings.keep == "line" else "''",
    }
    query = ""
    for step in _STEPS:
        if steps.get(step.partition("_")[2], True):
            query = _filled(f"parse/{step}", names | {"previous": f"({query})"})
    return f"{query}\n{_SETTINGS}"


def _filled(name: str, names: Mapping[str, object]) -> str:
    return Template(re.sub(r"(?m)^ *--.*\n", "", read_sql(f"ingest/{name}"))).substitute(names)


@cache
def _constants() -> dict[str, object]:
    redacted = "text"
    for pattern, replacement in redaction.RULES:
        redacted = f"replaceRegexpAll({redacted}, {text(pattern)}, {text(replacement)})"
    levels = {name: level for level, names in vocabulary.LEVELS.items() for name in names.split()}
    return {
        "signs": texts(pattern for _, pattern in _SIGNS),
        "prefix": text(_PREFIX),
        "stamp": text(f"({STAMP}) (?:std... . )?$"),
        "envelope_marks": texts(ENVELOPE_MARKS),
        "redacted": f"if(multiMatchAny(text, {texts(redaction.CLUES)}), {redacted}, text)",
        "zoned_time": text(rf"^({_WALL_TIME}{_ZONE})(?: [A-Z]{{3,5}}|\[[\w/+-]+\])?$"),
        "local_time": text(LOCAL_TIME),
        "python_error": text(_PYTHON_ERROR),
        "leading_error": text(_LEADING_ERROR),
        "longest": LONGEST_LINE,
        "json_like": text(_JSON_LIKE),
        "level_names": texts(levels),
        "levels": texts(levels.values()),
    }


def _event(settings: Ingest, fields: Mapping[str, str]) -> str:
    known = vocabulary.event_names(settings)
    holders = ("event_0", "event_1", "event_2", "event_3", "msg", "message")
    return first_of(
        [
            f"transform(lower({field}), {texts(known)}, {texts(known.values())}, '')"
            for field in holders
            if field in fields
        ]
    )


def _reading(time: str, zone: str | None) -> str:
    instant = clock = f"{time}_clock"
    if zone:
        instant = f"if({time}_shape = 2, {_filled('zone', {'clock': clock, 'zone': text(zone)})}, {clock})"
    return _filled("time", _constants() | {"time": time, "instant": instant})
