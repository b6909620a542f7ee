from datetime import timedelta

import pytest
import time_machine

from cronledger import times

from support import at


@pytest.mark.parametrize("text", ["90m", "1h30m", "1H 30M", " 1.5 hours ", "5400s", "90 Min"])
def test_a_duration_has_many_spellings(text):
    assert times.parse_duration(text) == timedelta(minutes=90)


@pytest.mark.parametrize("text", ["", "15", "-5m", "1,5h", "1y", "1h30", "6M", "99999999999d"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValueError, match=repr(text)):
        times.parse_duration(text)


@time_machine.travel(at("04:00"), tick=False)
@pytest.mark.parametrize(
    "text", ["2h", "2 hours ago", "2026-08-12T02:00:00Z", "2026-08-12 02:00 utc", "2026-08-12T04:00+02:00"]
)
def test_a_time_is_an_instant_or_an_age(text):
    assert times.parse_time(text) == at("02:00")


@pytest.mark.parametrize("text", ["03/04/2026", "02:00", "yesterday", "0001-01-01T00:00+05:00", "9999-12-31"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(ValueError, match=r"ISO 8601|outside the years"):
        times.parse_time(text)


@pytest.mark.parametrize(
    ("text", "cause"), [("6M", "minutes or months"), ("1y ago", "not a duration"), ("99999d", "100 years")]
)
def test_an_unclear_age_is_refused_as_an_age(text, cause):
    with pytest.raises(ValueError, match=cause):
        times.parse_time(text)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0s"), (0.12, "120ms"), (61, "1m1s"), (5400, "1h30m"), (-90_000, "-1d1h")]
)
def test_a_duration_is_shown_in_its_two_largest_units(seconds, text):
    assert times.format_duration(timedelta(seconds=seconds)) == text


@pytest.mark.parametrize("clock", ["02:00:00", "02:00:00.120", "02:00:00.000001"])
def test_a_time_keeps_its_fraction(clock):
    assert times.iso(times.from_micros(times.micros(at(clock)))) == f"2026-08-12T{clock}Z"
