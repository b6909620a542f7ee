import re

import pytest
from playwright.sync_api import expect

from cronledger import holds, times
from cronledger.monitor import history

from support import eventually
from support.browser import chromium
from support.serving import ADMIN, READ, bearer, line

HOSTILE = '"><img src=x onerror=alert(1)>/../&#'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def troubled(serve):
    """A server on which `nightly` has failed for one of two tenants."""
    server = serve('[jobs.nightly]\nstages = ["extract", "index"]', monitor=True)
    server.send_lines(
        line("run_succeeded", tenant="globex", run_id="r-well")
        + line("run_started", ago=50, tenant=HOSTILE, run_id="r-bad")
        + line("stage_finished", ago=40, tenant=HOSTILE, run_id="r-bad", stage="extract")
        + line("run_failed", ago=0, tenant=HOSTILE, run_id="r-bad", error_code="E1", error_message=HOSTILE)
    )
    [server.incident] = (row["incident"] for row in eventually(lambda: server.rows("incidents")))
    return server


@pytest.fixture
def page(browser, troubled):
    """A phone. Afterwards it checks that nothing came from elsewhere, and that no script failed."""
    context = browser.new_context(viewport={"width": 360, "height": 740}, base_url=troubled.url)
    page, requests, complaints = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: "Security Policy" in message.text and complaints.append(message.text))
    page.clock.install()
    yield page
    context.close()
    assert [url for url in requests if not url.startswith(troubled.url)] == complaints == []


def sign_in(page, token, path="/"):
    page.goto(path)
    expect(page.get_by_label("Read or admin token")).to_be_focused()
    page.keyboard.type(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tab_to(page, locator):
    for _ in range(40):
        page.keyboard.press("Tab")
        if locator.evaluate("node => node === document.activeElement"):
            return
    pytest.fail("the keyboard does not reach it")


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("img").count() == 0


def test_an_alerts_link_leads_through_sign_in_to_pause_ack_and_resolve_by_keyboard(page, troubled, store):
    sign_in(page, "wrong", f"/incidents/{troubled.incident}")
    expect(page.get_by_role("alert")).to_contain_text("neither the read token")
    sign_in(page, ADMIN, f"/incidents/{troubled.incident}")
    expect(page.locator("h1")).to_have_text(f"nightly / {HOSTILE}")
    expect(page.locator(".story")).to_contain_text("extract")
    tab_to(page, page.get_by_label("Note"))
    page.keyboard.type("on it")
    press(page, "button", "Acknowledge")
    expect(page.locator("main > .summary")).to_contain_text("acknowledged")
    expect(page.locator("table")).to_contain_text("on it")
    tab_to(page, page.locator("summary"))
    page.keyboard.press("Enter")
    press(page, "button", "Pause")
    assert [hold.tenant for hold in holds.in_force(store, "pause", times.now())] == [HOSTILE]
    press(page, "button", "Resume")
    press(page, "button", "Resolve")
    assert holds.in_force(store, "pause", times.now()) == history.incidents(store) == []
    press(page, "button", "Sign out")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_reader_goes_from_trouble_to_its_run_tenant_and_job_and_back_in_time(page):
    sign_in(page, READ)
    expect(page.locator("h1")).to_have_text("1 run needs action")
    assert page.get_by_role("button", name="Acknowledge").count() == 0
    press(page, "link", f"nightly / {HOSTILE}")
    expect(page.locator("h1")).to_have_text("Run r-bad")
    press(page, "link", "The tenant")
    expect(page.locator("h1")).to_have_text(f"Tenant {HOSTILE}")
    page.goto("/runs")
    page.get_by_label("Job", exact=True).fill("nightly")
    page.get_by_label("Status").select_option("healthy")
    press(page, "button", "Filter")
    assert re.search("job=nightly.*status=healthy", page.url)
    expect(page.locator(".listing tbody tr")).to_have_text([re.compile("globex")])
    page.get_by_label("As of").fill("1h")
    press(page, "button", "Go")
    expect(page.locator("main")).to_contain_text("No rows match")
    press(page, "link", "Overview")
    expect(page.locator("h1")).to_have_text("Nothing needs action")
    press(page, "link", "Back to now")
    press(page, "link", "1 open incident")
    expect(page.locator("main")).to_contain_text("Sign in with the admin token")


def test_the_page_refreshes_itself_keeps_the_focus_and_says_when_it_cannot(page, troubled):
    sign_in(page, ADMIN)
    press(page, "button", "Acknowledge nightly")
    expect(page.locator(".handling")).to_contain_text("acknowledged")
    tab_to(page, page.get_by_role("link", name="All runs of nightly"))
    troubled.send_lines(line("run_failed", "other"))
    page.clock.fast_forward(15_000)
    expect(page).to_have_title("2 runs need action · cronledger")
    expect(page.get_by_role("link", name="All runs of nightly")).to_be_focused()
    page.context.set_offline(True)
    page.clock.fast_forward(15_000)
    expect(page.get_by_role("status")).to_have_text("This page is out of date: the server does not answer.")


def test_pages_with_nothing_to_show_say_why(serve):
    server = serve("")
    for path, status, words in [
        ("/", 200, "No jobs yet"),
        ("/", 200, "nobody is being alerted"),
        ("/runs?job=none", 200, "No job is configured"),
        ("/incidents", 200, "0 open incidents"),
        ("/incidents/abcdef", 404, "There is no incident"),
        ("/run", 400, "Give a run"),
        ("/?at=never", 400, "not an ISO 8601 time"),
    ]:
        answer = server.get(path, headers=bearer(READ))
        assert (answer.status_code, words in answer.text) == (status, True), path


def test_the_page_of_a_job_with_the_longest_interval_is_shown(serve):
    answer = serve('[jobs.rare]\nevery = "36500d"').get("/runs?job=rare", headers=bearer(READ))
    assert answer.status_code == 200
