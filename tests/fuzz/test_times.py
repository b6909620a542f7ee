from datetime import timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from cronledger import times
from cronledger.adoption.draft import spell_duration

from support.fuzzing import DURATIONS, TIMES, examples, mutated


@examples(200)
@given(
    mutated(*TIMES, *DURATIONS, "now", "2 hours ago", "2026-W33-3", words=("+23:59", " UTC", "T", "w", "."))
)
def test_a_time_is_in_range_or_is_refused_in_a_line_that_quotes_it(text):
    try:
        assert times.EPOCH <= times.parse_time(text) <= times.END_OF_TIME
    except ValueError as error:
        refusal = str(error)
        assert refusal[0] in "'\""
        assert len(refusal) < 500


@examples(50)
@given(st.integers(0, times.micros(times.END_OF_TIME)).map(times.from_micros), st.integers(-1439, 1439))
def test_a_time_is_read_back_in_any_offset(time, minutes):
    assert times.parse_time(times.iso(time)) == time
    assert times.parse_time(str(time.astimezone(timezone(timedelta(minutes=minutes))))) == time


@examples(50)
@given(st.integers(0, times.LONGEST_DURATION // timedelta(seconds=1)))
def test_a_duration_is_read_back(seconds):
    length = timedelta(seconds=seconds)
    assert times.parse_duration(spell_duration(length)) == length
    assert length * 0.95 <= times.parse_duration(times.format_duration(length)) <= length
