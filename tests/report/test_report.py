import tomllib
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from cronledger.config import Config
from cronledger.demo import FORTNIGHT, generate
from cronledger.ingest import load
from cronledger.report import gather, render_report
from cronledger.story.model import Telling
from cronledger.verdicts import Filters, Judge, Window, judge_standing

from support import add_events, at, event, json_lines
from support.browser import chromium

NOW = at("09:40")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and checks afterwards that it asked for nothing else and raised no error."""
    page, path = browser.new_page(), tmp_path / "report.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def opened(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (requests, complaints) == ([path.as_uri()], [])


def report_of(store, config, **filters):
    judge = Judge(store, config, NOW)
    judge_standing(judge)
    judge.judge_window(Window(NOW - FORTNIGHT), Filters(**filters), with_events=True)
    return render_report(gather(judge, Telling()), trace_url="https://traces.example/{trace_id}")


def demo_report(store, **filters):
    example = generate(NOW)
    config = Config(tomllib.loads(example.config))
    load(store, config.ingest, example.logs, "demo")
    return report_of(store, config, **filters)


def test_trouble_comes_first_and_a_cell_opens_its_waterfall(store, visit):
    page = visit(demo_report(store))
    expect(page.locator("h1")).to_have_text("4 runs need action")
    expect(page.locator("main > section").first.locator("li")).to_have_count(4)
    assert page.evaluate(
        "[...document.querySelectorAll('a[href^=\"#\"]')].every(a => document.querySelector(a.hash))"
    )

    page.locator("#tenants tr", has_text="initech").get_by_role("link", name="L", exact=True).click()
    story = page.locator(".story:target")
    expect(story).to_be_in_viewport()
    expect(story).to_contain_text("the 1h30m timeout passed")
    bar, deadline = story.locator(".attempt .bar").bounding_box(), story.locator(".rules i").bounding_box()
    assert bar["x"] + bar["width"] / 2 < deadline["x"] < bar["x"] + bar["width"]
    expect(story.locator("a[href^='https://traces.example/']")).to_have_count(1)


def test_it_suits_dark_screens_phones_and_paper(store, visit):
    page = visit(demo_report(store))
    ink = "getComputedStyle(document.body).color"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != light
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    newest = page.locator("#jobs td.failed").first
    assert 0 < newest.bounding_box()["x"] < 340
    page.emulate_media(media="print")
    assert page.evaluate(ink) == light
    assert {*page.locator("#jobs td[class]").all_inner_texts()} == {*"FTMLR✓"}


def test_trouble_outside_the_filters_is_not_passed_over_in_silence(store):
    html = demo_report(store, jobs=("cache-warmer",))
    assert "Nothing here needs action" in html
    assert "Outside this report, 4 runs need action" in html


def test_text_from_logs_stays_text(store, visit):
    hostile = "\"'><img src=x.png><script>console.log(1)</script>{{ 7*7 }}"
    fields = dict.fromkeys(("job", "tenant", "run_id", "stage", "error_message", "trace_id", "host"), hostile)
    add_events(store, event("02:00 stage_finished") | fields, event("02:01 run_failed") | fields)
    page = visit(report_of(store, Config()))
    expect(page.locator("img, script")).to_have_count(0)
    expect(page.locator(".story h3")).to_have_text(f"{hostile} / {hostile}")


def test_a_thousand_tenants_and_a_minutely_job_stay_small(store, visit):
    tenants = [f"t{number:03}" for number in range(1000)]
    since = NOW - timedelta(days=3)
    jobs = {"nightly": {"schedule": "0 2 * * *", "tenants": tenants}, "minutely": {"schedule": "* * * * *"}}
    days = (f"2026-08-{day}T02:01" for day in (10, 11, 12))
    add_events(
        store, *(f"{day} run_succeeded tenant={name}" for day in days for name in tenants if name != "t777")
    )
    html = report_of(store, Config({"defaults": {"since": since}, "jobs": jobs}))
    assert len(html) < 2_000_000
    page = visit(html)
    expect(page.locator("#tenants tbody th").first).to_have_text("t777")
    expect(page.locator("#tenants tbody tr:visible")).to_have_count(25)
    expect(page.locator("#tenants tbody tr")).to_have_count(1000)
    expect(page.locator("#runs")).to_contain_text("This file tells 500 of 7,321 rows")


def test_the_command_writes_a_file_even_when_no_row_matches(shell):
    shell.write("app.log", json_lines([event("02:00 run_succeeded")]))
    assert (
        "Did you mean 'nightly'"
        in shell("report", "--logs", "app.log", "--job", "nighty", "-o", "r.html").stderr
    )
    assert "No rows" in (shell.folder / "r.html").read_text()


def test_a_group_that_is_told_by_the_jobs_own_row_names_no_tenant_before_it(store):
    add_events(store, *(f"02:01 run_failed run_id=r{name} tenant={name}" for name in ("", "a", "b")))
    assert "<p>run r, attempt 1, failed" in report_of(store, Config())
