"""Inputs for tests/fuzz. CRONLEDGER_FUZZ=N tries N times as many, and other ones at each run."""

import os

from hypothesis import Phase, settings
from hypothesis import strategies as st

_FACTOR = int(os.environ.get("CRONLEDGER_FUZZ", "1"))

#: Text that means something to one of the languages that a name passes through.
ODD_WORDS = (
    *("'", '"', "\\", "\\N", "`", "%s", "%", "{", "}", "{at:String}", "{{", "$x", "${HOME}", "--", "/*", ";"),
    *("\0", "\n", "\r", "\t", " ", "\x1b[2J", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "<b>", "[red]"),
    *("é", "İ", "ß", "😀", "٣", "²", "NULL", "-1", "0", "1e999", "9" * 20, "9" * 5000, "..", "/", "#", ","),
)
odd_text = st.lists(st.sampled_from(ODD_WORDS) | st.text(max_size=3), max_size=3).map("".join)

#: Times and durations at the ends of what is allowed, and in between.
TIMES = (
    *("1970-01-01T00:00:00Z", "1970-01-01T00:00:01Z", "1999-12-31T23:59:59.999999Z", "2026-03-29T01:00:00Z"),
    *("2026-08-12T02:00:00Z", "2106-02-07T06:28:16Z", "2149-06-07T00:00:00Z", "2199-12-31T23:59:59.999999Z"),
)
DURATIONS = ("0s", "0.001ms", "1s", "1.5s", "59s", "1h", "25h", "400d", "25000d", "36500d")


def examples(count, *, shrink=True):
    """Leave out shrinking where an example takes long."""
    phases = [Phase.explicit, Phase.generate, *[Phase.shrink] * shrink]
    return settings(max_examples=count * _FACTOR, derandomize=_FACTOR == 1, phases=phases)


@st.composite
def mutated(draw, *samples, words=()):
    """One of the samples, with a few stretches cut out, repeated or replaced."""
    text = draw(st.sampled_from(samples))
    random = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        start = random.randint(0, len(text))
        end = start + random.choice([0, 1, 1, 2, 5, 20])
        choices = [
            "",
            text[start:end] * 2,
            random.choice(ODD_WORDS),
            *random.sample(words, min(3, len(words))),
        ]
        text = text[:start] + random.choice(choices) + text[end:]
    return text


def json_values(leaves=odd_text, keys=odd_text):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=5,
    )


@st.composite
def altered(draw, document, values):
    """A copy of a JSON document in which one value, at any depth, is another or is missing."""
    if not (document and isinstance(document, dict | list)) or draw(st.integers(0, 9)) == 9:
        return draw(values)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    if draw(st.integers(0, 9)) == 9:
        del copy[key]
    else:
        copy[key] = draw(altered(copy[key], values))
    return copy
