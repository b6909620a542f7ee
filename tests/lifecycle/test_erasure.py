import json
import subprocess
from contextlib import contextmanager

import pytest

from cronledger import holds, policies
from cronledger.errors import StorageError
from cronledger.store.tables import stored_columns

from support import at
from support.ageing import DAY
from support.alerts import ran

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\n'
#: Tables that never name a tenant.
TENANTLESS = {"gaps", "leases", "migrations", "passes", "shipper_reports"}
LISTED = NIGHTLY + 'since = 2026-08-10T00:00:00Z\ntenants = ["acme", "globex"]\n'


def files_with(text, folder):
    """Compression leaves short texts as they are. Merges delete files meanwhile, which -s allows."""
    return subprocess.run(["grep", "-rlas", text, folder], capture_output=True).stdout.split()


def test_every_table_has_a_rule_for_a_tenant(scene):
    scene.configure(NIGHTLY)
    ruled = {change.table for change in scene.erasure("acme", "12:00").changes()}
    assert ruled | TENANTLESS == set(stored_columns(scene.store))


def test_the_name_is_left_in_no_table_no_projection_and_no_file(scene, tmp_path):
    store = scene.store
    scene.configure(LISTED + 'overrides.acme = { timeout = "2h" }\n[jobs.other]')
    scene.run("2026-08-10T00:00")
    for tenant, end in (("acme", "run_failed"), ("globex", "run_succeeded")):
        scene.ship(ran("nightly", "2026-08-10T02:00", 3, DAY, tenant=tenant, end=end))
    scene.ship(ran("other", "01:00", end="run_failed") + ran("other", "02:00", tenant="acme", run_id="own"))
    scene.ship([{"time": at("02:00"), "job": "other", "run_id": "own", "msg": "billing acme"}])
    scene.ship('{"job": "nightly", "tenant": "acme", broken\n{"job": "nightly", "tenant": "globex", broken\n')
    holds.pause(store, "", "acme", at("04:00"), at("05:00"), by="kim", reason="")
    scene.run("03:00")
    scene.expiry("2026-08-11T00:00", "03:00").run()
    named = {"events", "expired_sightings", "holds", "policies", "rejects", "transitions", "watermarks"}
    assert scene.tables_with("acme") == named
    assert files_with("acme", tmp_path) or store.location.startswith("http")
    others = [row for row in scene.verdicts("12:00") if row["tenant"] != "acme"]

    scene.erase("acme", "12:00")
    assert scene.tables_with("acme") == set()
    assert scene.verdicts("12:00") == others
    assert scene.count("rejects") == 1
    if not store.cluster:
        by_projection = "SELECT tenant FROM {} GROUP BY tenant SETTINGS force_optimize_projection = 1"
        for table in ("events", "transitions"):
            assert "acme" not in store.column(by_projection.format(table))
        assert files_with("acme", tmp_path) == []


@pytest.mark.parametrize(
    "policy",
    [
        NIGHTLY + "since = 2026-08-09T00:00:00Z",
        NIGHTLY + 'since = 2026-08-09T00:00:00Z\ntenants = "any"',
        NIGHTLY + 'since = 2026-08-09T00:00:00Z\ntenants = ["acme"]',
        '[jobs.nightly]\nevery = "1d"\nsince = 2026-08-09T00:00:00Z',
    ],
)
def test_the_slots_that_only_the_tenant_filled_do_not_become_misses(scene, policy):
    scene.configure(policy)
    scene.log(*ran("nightly", "2026-08-09T02:00", 4, DAY, tenant="acme"))
    scene.run("03:00")
    scene.erase("acme", "12:00")
    assert scene.rows("12:00") == []
    assert scene.told("13:00") == []


def test_a_job_that_stops_after_its_only_tenant_was_purged_is_missed(scene):
    scene.configure(NIGHTLY + "since = 2026-08-12T00:00:00Z")
    scene.log(*ran("nightly", "02:00", tenant="acme"))
    scene.erase("acme", "12:00")
    assert scene.rows("2026-08-13T12:00") == ["13 missed"]


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_tenant_that_the_config_still_lists_is_expected_only_from_its_next_event(scene, is_stored):
    scene.configure(LISTED)
    for tenant in ("acme", "globex"):
        scene.log(*ran("nightly", "2026-08-10T02:00", 2, DAY, tenant=tenant))
    if is_stored:
        policies.apply(scene.store, scene.config, at("2026-08-10T00:00"), restore=False)
    assert scene.erasure("acme", "2026-08-11T12:00").still_listed() == ["nightly"]
    scene.erase("acme", "2026-08-11T12:00")
    assert scene.told("2026-08-11T13:00") == []
    scene.log("02:00 run_started run_id=shared", "02:01 run_succeeded run_id=shared tenant=globex")
    scene.log("02:02 run_succeeded run_id=shared")
    assert scene.told("12:00") == []
    scene.log(*ran("nightly", "2026-08-13T02:00", tenant="acme"))
    rows = scene.rows("2026-08-14T12:00")
    assert [row for row in rows if "acme" in row] == ["13 acme healthy", "14 acme missed"]


def test_an_interrupted_purge_shows_nothing_of_the_tenant_and_can_be_repeated(scene):
    scene.configure(LISTED)
    scene.log(*ran("nightly", "02:00", tenant="acme"), *ran("nightly", "02:00", tenant="globex"))
    scene.run("03:00")

    @contextmanager
    def crash():
        raise StorageError("killed")
        yield

    with pytest.raises(StorageError):
        scene.erasure("acme", "12:00").run(crash)
    assert not [row for row in scene.rows("12:00") if "acme" in row]
    scene.erase("acme", "12:00")
    assert scene.tables_with("acme") == set()
    assert scene.count("gaps", "kind = 'erasing'") == 0


def test_a_purged_tenants_lines_can_be_shipped_again(scene):
    scene.configure(NIGHTLY)
    lines = ran("nightly", "2026-08-11T02:00", 2, DAY, tenant="acme")
    scene.ship(lines)
    scene.erase("acme", "12:00")
    assert scene.ship(lines).stored == 4
    assert scene.rows("12:00") == ["11 acme healthy", "12 acme healthy"]


@pytest.mark.parametrize("name", ["acme", "42", "Müller & Söhne (a.*)", "o'\"x\\ {job:String} $1"])
def test_only_that_tenant_goes_whatever_its_name_and_only_from_that_job(scene, name):
    scene.configure(f"[jobs.nightly]\ntenants = {json.dumps([name, name + '-eu'])}")
    scene.run("00:00")
    for job, tenant in (("nightly", name), ("nightly", f"{name}-eu"), ("other", name)):
        scene.ship(ran(job, "02:00", tenant=tenant))
        scene.ship(json.dumps({"job": job, "tenant": tenant, "at": "02:00:42", "n": 42})[:-1] + " broken\n")
    scene.erase(name, "12:00", job="nightly")
    left = scene.store.rows("SELECT DISTINCT job, tenant FROM events ORDER BY job")
    assert [tuple(row.values()) for row in left] == [("nightly", f"{name}-eu"), ("other", name)]
    assert scene.count("rejects") == 2
    assert policies.stored_versions(scene.store)["nightly"][0].policy.tenants == (f"{name}-eu",)


def test_the_name_in_another_tenants_prose_is_counted_and_left(scene):
    scene.configure(NIGHTLY)
    scene.ship(ran("nightly", "02:00", tenant="globex", error_message="waiting for acme's lock"))
    scene.ship(ran("nightly", "03:00", tenant="globex", error_message="pacmen"))
    scene.erase("acme", "12:00")
    assert scene.erasure("acme", "12:00").mentions() == {"events": 2}
