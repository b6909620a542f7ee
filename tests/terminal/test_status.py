import shlex
import tomllib

import pytest

from cronledger import policies
from cronledger.config import Config
from cronledger.story.overview import config_drift, survey
from cronledger.terminal.screen import Screen
from cronledger.terminal.status import draw_status
from cronledger.verdicts import Judge

from support import add_events, at

NIGHTLY = {"schedule": "0 2 * * *", "since": at("2026-08-10T00:00")}


def status(store, jobs, now):
    screen = Screen(width=80)
    overview = survey(Judge(store, Config({"jobs": jobs}), at(now)), (), 23)
    draw_status(screen, overview, lambda *words: shlex.join(words), 23)
    assert len(screen.lines) <= 23
    assert max(map(len, screen.lines)) <= 80
    return "\n".join(screen.lines)


def test_a_waiting_slot_does_not_hide_the_failure_before_it(store):
    add_events(store, "2026-08-11T02:01 run_started run_id=a", "2026-08-11T02:02 run_failed run_id=a")
    shown = status(store, {"nightly": NIGHTLY}, "02:01")
    assert "FAILED  nightly" in shown
    assert "  timeline a --job nightly" in shown
    assert shown.endswith("nightly  Aug 11 02:00 (24h ago)  failed  in 23h")


def test_an_error_that_is_cut_short_says_so(store):
    add_events(store, f"02:01 run_failed error_message={'x' * 121}")
    assert "x...)" in status(store, {"nightly": NIGHTLY}, "03:00")


def test_ten_thousand_tenants_fit_one_screen(store):
    tenants = [f"t{number:04}" for number in range(10_000)]
    add_events(store, *(f"02:01 run_failed tenant=t000{number} error_code=E" for number in range(2)))
    shown = status(store, {"nightly": NIGHTLY | {"tenants": tenants}}, "03:00")
    assert shown.index("FAILED  nightly / 2 tenants") < shown.index("MISSED  nightly / 9,998 tenants")


def test_thousands_of_jobs_fit_one_screen_and_the_rest_are_counted(store):
    shown = status(store, {f"job-{number}": NIGHTLY for number in range(2000)}, "03:00")
    listed = shown.count("MISSED")
    assert shown.startswith("2,000 runs of 2,000 jobs need action")
    assert listed > 5
    assert f"and {2000 - listed:,} more: status --all" in shown


@pytest.mark.parametrize("length", [42, 60])
@pytest.mark.parametrize("since", ["2026-08-10T00:00", "2026-08-12T02:30"])
def test_long_names_do_not_push_the_headline_off_the_screen(store, length, since):
    jobs = {f"{number:0{length}}": NIGHTLY | {"since": at(since)} for number in range(30)}
    screen = Screen(width=80)
    overview = survey(Judge(store, Config({"jobs": jobs}), at("03:00")), (), 23)
    draw_status(screen, overview, lambda *words: shlex.join(words), 23)
    assert len(screen.lines) <= 23
    assert "more jobs (--all)" in screen.lines[-1]


def test_a_slots_age_gives_way_to_keep_a_long_name_on_one_line(store):
    name = "x" * 42
    add_events(store, f"2026-08-11T02:01 run_succeeded job={name}")
    assert status(store, {name: NIGHTLY}, "01:00").endswith(f"{name}  Aug 11 02:00     healthy  in 60m")


def test_a_config_that_differs_from_the_store_is_pointed_out(store, tmp_path):
    def config(text):
        return Config(tomllib.loads(text), tmp_path / "cronledger.toml")

    policies.apply(store, config("jobs = {edited = {}, stale = {}, gone = {}}"), at("01:00"), restore=True)
    policies.apply(store, config("jobs.stale.grace = '1m'"), at("02:00"), restore=True)
    current = config("jobs = {edited = {grace = '1m'}, stale = {}}")
    edited, stale, gone = config_drift(Judge(store, current, at("03:00")), current)
    assert "edited: edited but not stored" in edited
    assert "stale: superseded" in stale
    assert "gone: missing from the file" in gone


def test_an_interval_job_is_next_due_an_interval_after_its_last_event(store):
    add_events(store, "02:01 run_started", "02:10 run_succeeded")
    assert status(store, {"nightly": {"every": "1h"}}, "02:30").endswith("healthy  in 40m")


def test_a_group_that_is_told_by_the_jobs_own_row_names_no_tenant_before_it(store):
    add_events(store, *(f"02:01 run_failed run_id=r{name} tenant={name}" for name in ("", "a", "b")))
    assert "\n  02:00" in status(store, {"nightly": NIGHTLY | {"since": at("00:00")}}, "03:00")
