"""Windows, and the user's own SQL."""

import pytest


@pytest.mark.parametrize("timing", ['schedule = "* * * * * *"', 'every = "1s"'])
def test_a_window_of_too_many_rows_is_refused(capped, timing):
    capped.write("cronledger.toml", f"[jobs.busy]\n{timing}\nsince = 1970-01-01")
    refusal = capped.refusal("runs", "--since", "1970-01-01")
    assert "more than 5,000,000 rows, counting as far as job 'busy'. Narrow the question" in refusal


def test_tenants_count_as_rows(capped):
    capped.write("tenants.txt", "".join(f"{number}\n" for number in range(50_000)))
    capped.write(
        "cronledger.toml",
        '[jobs.a]\nschedule = "* * * * *"\nsince = 2020-01-01\ntenants_file = "tenants.txt"',
    )
    assert "more than 5,000,000 rows" in capped.refusal("runs")


def test_sql_may_be_256_kib_long(capped):
    with capped.write("long.sql", "SELECT 1 AS one".ljust(256 << 10)).open() as text:
        assert capped("sql", "-", "--format", "csv", stdin=text).stdout == '"one"\n1\n'
    with open("/dev/zero") as endless:  # noqa: PTH123
        assert "the SQL is longer than the limit of 256 KiB" in capped.refusal("sql", "-", stdin=endless)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("SELECT max(sipHash64(number)) FROM numbers(1e18)", ["--timeout", "100ms"], "Timeout exceeded"),
        (f"SELECT {'(' * 5000}1{')' * 5000}", [], "Maximum parse depth (1000) exceeded"),
        ("SELECT repeat(toString(number), 1000000) FROM numbers(60000)", [], "maximum: 4.00 GiB"),
        ("SELECT * FROM numbers(1e11)", [], "a table has a limit of 1,000,000 rows"),
    ],
    ids=["time", "depth", "memory", "table"],
)
def test_runaway_sql_is_stopped(capped, text, options, cause):
    assert cause in capped.refusal("sql", text, *options)


def test_a_result_may_not_pass_a_gibibyte(capped):
    endless = "SELECT toUInt256(number % 2) FROM numbers(1e11)"
    refusal = capped.refusal("sql", endless, "--format", "csv")
    assert "Limit for result exceeded, max bytes: 1.00 GiB" in refusal


def test_a_check_of_too_many_rows_is_told_of_and_costs_no_other(capped):
    capped.write("checks/endless.sql", "SELECT * FROM numbers(1e11)")
    capped.write("checks/full.sql", "SELECT 'too slow' AS summary FROM numbers(10000)")
    told = " ".join(capped("monitor").stdout.split())
    assert "it gives more than the limit of 10,000 rows" in told
    assert "too slow (and 9,999 more rows)" in told
