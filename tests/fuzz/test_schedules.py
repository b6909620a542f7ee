import os
import re
import subprocess
from datetime import UTC, datetime
from itertools import islice

from cronsim import CronSim, CronSimError
from hypothesis import assume, given
from hypothesis import strategies as st

from cronledger.adoption.healthchecks import read_checks
from cronledger.adoption.oncalendar import as_cron
from cronledger.schedule import parse_cron

from support import at
from support.fuzzing import examples, mutated
from support.tools import program

START = at("2027-12-30T00:00")
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def fields(values, through, star="*"):
    """Lists of values, ascending ranges and steps."""
    ranges = st.lists(st.sampled_from(values), min_size=2, max_size=2).map(
        lambda ends: through.join(map(str, sorted(ends, key=values.index)))
    )
    items = st.sampled_from(values).map(str) | ranges
    if isinstance(values, range):
        items |= st.builds("{}/{}".format, items, st.integers(1, len(values)))
    return st.just(star) | st.lists(items, min_size=1, max_size=2).map(",".join)


@examples(200)
@given(
    mutated(
        *("*/5 1-3 * * mon-fri", "0 0 L-2,15W feb ?", "30 0 22-2 1 1 5L,1#2", "@daily"),
        words=(*"*/-,#LW?07 ", "31", "60", "sun", "dec"),
    )
)
def test_an_expression_fires_or_is_refused_with_its_text(text):
    try:
        cron = parse_cron(text)
    except ValueError as error:
        refusal = str(error)
        assert re.search("is not a cron expression|never fires|longer than", refusal)
        assert len(refusal) < 600
    else:
        [following] = cron.slots_after("Europe/Berlin", START)
        assert cron.slots_until("Europe/Berlin", following) == [following]


@examples(100)
@given(
    st.tuples(
        *(fields(values, "-") for values in (range(60), range(24), range(1, 32), range(1, 13), range(8)))
    )
)
def test_slots_agree_with_cronsim(parts):
    expression = " ".join(parts)
    # cronsim reads 5-5/2 as 5/2. To cron it is 5.
    assume(not re.search(r"\b(\d+)-\1/", expression))
    try:
        expected = list(islice(CronSim(expression, START), 30))
    except CronSimError:
        assume(False)
    # Healthchecks judges by cronsim, and its importer spells out where that differs.
    [job] = read_checks({"schedule": expression}, "").jobs.values()
    found = parse_cron(job.settings["schedule"]).slots_after("UTC", START, 30)
    assert found == expected[: len(found) or None]


@examples(60)
@given(
    st.builds(
        "{} *-{}{} {}:{}:{}".format,
        fields(DAYS, "..", star=""),
        fields(range(1, 13), ".."),
        fields(range(1, 32), "..").map("-{}".format) | st.sampled_from(["-*", "-*", "~1", "~03", "-08..14"]),
        *(fields(range(size), "..") for size in (24, 60, 60)),
    )
    | mutated("Mon..Fri 08:30", "*:0/15", "Sun *-*-1..7 4:00", "*-02~03", words=(*"*/,~0:-", "..", *DAYS))
)
def test_oncalendar_fires_when_systemd_says_or_is_refused(text):
    try:
        expression, zone = as_cron(text)
    except ValueError as error:
        refusal = str(error)
        assert re.search("cron|never fires", refusal)
        return
    assume(not zone and text.isprintable())
    asked = [
        program("systemd-analyze"),
        "calendar",
        "--iterations=12",
        f"--base-time=@{START.timestamp():.0f}",
    ]
    done = subprocess.run(
        [*asked, "--", text.strip()], capture_output=True, text=True, env=os.environ | {"TZ": "UTC"}
    )
    # What systemd refuses is in no export.
    assume(done.returncode == 0)
    said = re.findall(r"(?:Next elapse|#\d+): \w+ (\S+ \S+) UTC", done.stdout)
    expected = [datetime.fromisoformat(time).replace(tzinfo=UTC) for time in said]
    cron = parse_cron(expression)
    if re.search(r"(?<![.\d])\d+/", text):
        # Where an open step carries over into the next month or day, systemd skips that one's first value.
        assert all(cron.slots("UTC", time, time) for time in expected)
    else:
        assert cron.slots_after("UTC", START, len(expected)) == expected
