"""Removes one tenant from every table, without turning its slots into misses."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime

from cronledger.config import Config, Job
from cronledger.lifecycle.changes import (
    Change,
    Scope,
    gap,
    is_tenant,
    lifecycle_sql,
    rejects_in,
    spellings,
    with_attempts,
)
from cronledger.store import Row, Store
from cronledger.store.tables import stored_columns
from cronledger.times import EPOCH, MICROSECOND, from_micros
from cronledger.verdicts import JobFacts, Judge


class Erasure:
    def __init__(self, store: Store, config: Config, now: datetime, scope: Scope) -> None:
        self._store, self._config, self._now, self._scope = store, config, now, scope

    def changes(self) -> list[Change]:
        return [*self._lines(), *self._records()]

    def still_listed(self) -> list[str]:
        """The jobs whose tables in the config file name the tenant."""
        scope = self._scope
        return [
            job
            for job, policy in self._config.jobs.items()
            if scope.job in ("", job) and _names(policy, scope)
        ]

    def run(self, between_passes: Callable[[], AbstractContextManager[object]]) -> None:
        """`between_passes` keeps monitors out, so that none commits what it had read of the tenant."""
        store, scope = self._store, self._scope
        jobs = Judge(store, self._config, self._now).jobs
        erased = [gap("erased", job, scope.digest) for job in self.still_listed()]
        vacated = vacated_slots(store, scope, jobs, self._now)
        store.insert("gaps", [gap("erasing", scope.job, scope.digest), *erased, *vacated])
        for change in self._lines():
            change.apply(store)
        with between_passes():
            for change in self._records():
                change.apply(store)
        done = f"{scope.of_job} AND kind IN ('erasing', 'purged') AND tenant_digest = {{digest:String}}"
        Change("gaps", done, scope.parameters).apply(store)

    def mentions(self) -> dict[str, int]:
        """How many rows of each table have the name as a word of some text."""
        word = rf"(^|[^\pL\pN]){spellings(self._scope.tenant)}($|[^\pL\pN])"
        found = {}
        for table, columns in stored_columns(self._store).items():
            texts = [name for name, kind in columns.items() if "String" in kind and name != "tenant"]
            matches = " OR ".join(f"match(toString(`{name}`), {{word:String}})" for name in texts) or "false"
            within = self._scope.of_job if "job" in columns else "true"
            given = self._scope.parameters | {"word": word}
            found[table] = Change(table, f"{within} AND ({matches})", given).count(self._store)
        return {table: count for table, count in found.items() if count}

    def _lines(self) -> list[Change]:
        store, scope = self._store, self._scope
        runs = store.column(lifecycle_sql("own_runs", owned=f"({scope.condition})"), **scope.parameters)
        condition = (
            f"({scope.condition}) OR (is_context AND cityHash64(job, run_id) IN {{runs:Array(UInt64)}})"
        )
        return [Change("events", condition, scope.parameters | {"runs": runs}), rejects_in(store, scope)]

    def _records(self) -> list[Change]:
        store, scope = self._store, self._scope
        # Any tenant's success can recover an incident that has no tenant, and is then quoted in it.
        recovered = f"{scope.of_job} AND tenant = '' AND " + is_tenant(
            "JSONExtractString(recovery, 'tenant')"
        )
        return [
            *with_attempts(store, scope.change("transitions")),
            Change("transitions", recovered, scope.parameters, "recovery = ''"),
            self._policies(),
            # Found in the store, so that the tables of a newer release are covered too.
            *(
                scope.change(table)
                for table, columns in stored_columns(store).items()
                if {"job", "tenant"} <= columns.keys() and table not in ("events", "transitions")
            ),
        ]

    def _policies(self) -> Change:
        scope = self._scope
        query = (
            f"SELECT DISTINCT cityHash64(definition) AS hash, definition FROM policies WHERE {scope.of_job}"
        )
        rewritten = {}
        for row in self._store.rows(query, **scope.parameters):
            policy = json.loads(row["definition"])
            if isinstance(listed := policy.get("tenants"), list):
                policy["tenants"] = [name for name in listed if name != scope.tenant]
            policy.get("overrides", {}).pop(scope.tenant, None)
            if policy != json.loads(row["definition"]):
                rewritten[row["hash"]] = json.dumps(policy)
        return Change(
            "policies",
            f"{scope.of_job} AND cityHash64(definition) IN {{old:Array(UInt64)}}",
            scope.parameters | {"old": list(rewritten), "new": list(rewritten.values())},
            "definition = transform("
            "cityHash64(definition), {old:Array(UInt64)}, {new:Array(String)}, definition)",
        )


def vacated_slots(store: Store, scope: Scope, jobs: dict[str, JobFacts], until: datetime) -> list[Row]:
    """Where the tenant may have had a slot's only row. Without it, the whole job would be missed there."""
    query = lifecycle_sql("tenant_spans", owned=f"({scope.condition})")
    spans = {row["job"]: row for row in store.rows(query, **scope.parameters)}
    gaps = []
    for job, facts in jobs.items():
        policies = [version.policy for version in facts.versions]
        if scope.job in ("", job) and any(_names(policy, scope) for policy in policies):
            gaps.append(gap("vacated", job, until=until))
        elif span := spans.get(job):
            since = max(from_micros(span["first_at"]) - facts.catch_up, EPOCH)
            was_expected = any(policy.tenants == "seen" for policy in policies)
            last = until if was_expected else from_micros(span["last_at"]) + facts.early + MICROSECOND
            gaps.append(gap("vacated", job, since=since, until=min(last, until)))
    return gaps


def _names(policy: Job, scope: Scope) -> bool:
    return scope.tenant in policy.listed_tenants or scope.tenant in policy.overrides
