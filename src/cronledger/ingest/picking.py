"""Writes the SQL that picks each field's value, for the keys that a log is expected to use."""

import re
from collections.abc import Iterable, Set

from cronledger.config.ingest import Ingest
from cronledger.ingest import vocabulary
from cronledger.ingest.literals import text, texts

_KEYS = {field: vocabulary.spellings(names) for field, names in vocabulary.KEYS.items()}
_BAGS = vocabulary.spellings(vocabulary.BAGS)
_KNOWN = frozenset(_BAGS).union(*_KEYS.values())
_KEY = re.compile(rb'"([\w.@]{1,30})\\*" ?:')
_MAPPED_AS = {"event": "event_0", "occurred_at": "time", "scheduled_for": "slot", "message": "msg"}


def likely_keys(sample: bytes) -> Set[str]:
    """A guess, which the parser checks."""
    return _KNOWN & {key.decode().lower() for key in set(_KEY.findall(sample))}


class Picks:
    """Known keys are numbered from 1, the expected ones first."""

    def __init__(self, settings: Ingest, expected: Set[str]) -> None:
        self._expected = expected
        self._keys = [*sorted(expected), *sorted(_KNOWN - expected)]
        self.has_bags = not expected.isdisjoint(_BAGS)
        self._places = ("own", "bag") if self.has_bags else ("own",)
        #: An expression for each field that a line may have.
        self.of_field = {field: pick for field in _KEYS if (pick := self._pick(field))}
        for mapped, path in settings.fields.items():
            field = _MAPPED_AS.get(mapped, mapped)
            self.of_field[field] = first_of([*_at_path(path), self.of_field.get(field, "''")])

    def names(self) -> dict[str, object]:
        """What the parser's steps leave open about keys."""
        picks = dict.fromkeys(_KEYS, "''") | self.of_field
        return {
            "keys": texts(self._keys),
            "numbers": f"{list(range(1, len(self._keys) + 1))}::Array(UInt8)",
            "expected": len(self._expected),
            "bags": self._numbers(_BAGS),
            "picks": ", ".join(f"{pick} AS {field}" for field, pick in picks.items()),
            **{
                f"all_{part}": f"arrayConcat(own_{part}, bag_{part})" if self.has_bags else f"own_{part}"
                for part in ("keys", "values", "numbers")
            },
        }

    def keys_numbered(self, numbers: Iterable[int]) -> set[str]:
        return {self._keys[number - 1] for number in numbers}

    def _numbers(self, keys: Iterable[str]) -> list[int]:
        return [self._keys.index(key) + 1 for key in keys if key in self._expected]

    def _pick(self, field: str) -> str:
        values = [
            f"{place}_values[-indexOf({place}_numbers, {number})]"
            for place in self._places
            for number in self._numbers(_KEYS[field])
        ]
        if field == "job":  # Queues log an object under this key, and its name under the next.
            values = [f"if(startsWith({value}, '{{'), '', {value})" for value in values]
        return first_of(values) if values else ""


def first_of(values: list[str]) -> str:
    """An expression: the first of these texts that is not empty."""
    *earlier, last = values or ["''"]
    cases = "".join(f"{value} != '', {value}, " for value in earlier)
    return f"multiIf({cases}{last})" if earlier else last


def _at_path(path: str) -> list[str]:
    """A key of that very name, then the nested one."""
    flat = f"values[arrayLastIndex(key -> lower(key) = {text(path.lower())}, keys)]"
    nested = f"JSONExtract(line, {', '.join(map(text, path.split('.')))}, 'String')"
    return [flat, nested] if "." in path else [flat]
