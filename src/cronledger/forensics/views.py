"""Builds the stable views in sql/stable, and only those that a query reads."""

from collections.abc import Iterable
from datetime import timedelta

from cronledger.forensics.catalog import summary_of
from cronledger.forensics.scope import Scope
from cronledger.sqlfiles import read_sql
from cronledger.times import MICROSECOND, from_micros
from cronledger.verdicts import Judge, Window, judge_standing
from cronledger.verdicts.views import declare, view, with_steps

#: Plain SQL over the store's tables.
STORED = ("events", "rejects", "incidents")
#: These need slots, which come from the config and not from the store.
JUDGED = ("verdicts", "standing", "trail", "runs", "attempts", "stages")
WINDOWED = frozenset({"events", "verdicts", "runs", "attempts", "stages"})
_TOLD = ("runs", "attempts", "stages")
_WIDENING = 6


def summaries() -> dict[str, str]:
    return {name: summary_of(read_sql(f"stable/{name}")) for name in (*JUDGED, *STORED)}


def stored_view(name: str) -> str:
    sql = read_sql(f"stable/{name}")
    if name != "incidents":
        return sql
    until = "least({at:DateTime64(6, 'UTC')}, {known_at:DateTime64(6, 'UTC')})"
    so_far = {"transitions": f"SELECT * FROM transitions WHERE recorded_at <= {until}"}
    every_one = (
        read_sql("monitor/incidents").replace("{closed_too:Bool}", "true").replace("{id:String}", "''")
    )
    return with_steps(so_far | {"heads": read_sql("monitor/heads"), "incident_record": every_one}, sql)


class Views:
    """Keeps each judged view as a temporary table, for as long as the scope stays the same."""

    def __init__(self, judge: Judge, scope: Scope) -> None:
        self.scope, self._judge, self._store = scope, judge, judge.store
        self._kept: set[str] = set()

    def definitions(self, tables: Iterable[str]) -> dict[str, str]:
        """The SQL of each view among these names."""
        wanted = set(tables)
        missing = wanted - self._kept
        if "standing" in missing:
            judge_standing(self._judge, self.scope.jobs)
            self._keep("standing", standing_verdicts=_as_verdicts("standing"))
        if "trail" in missing:
            self._follow_trail()
        if missing & {"verdicts", *_TOLD}:
            self._judge_window([name for name in _TOLD if name in missing])
        judged = {name: f"SELECT * FROM stable_{name}" for name in JUDGED if name in wanted}
        return judged | {name: stored_view(name) for name in STORED if name in wanted}

    def _judge_window(self, told: list[str]) -> None:
        self._judge.judge(self.scope.windows(self._judge), self.scope.filters, with_events=bool(told))
        self._keep("verdicts")
        if told:
            chosen = "SELECT * FROM verdicts WHERE began_at IS NOT NULL"
            declare(self._store, "story/tables")
            self._store.keep("told", view("story/told", chosen=chosen))
            self._store.add("told_attempts", view("story/attempts"))
            for name in told:
                self._keep(name)

    def _follow_trail(self) -> None:
        judge, store, scope = self._judge, self._store, self.scope
        # With a few slots more, the first look usually reaches a success.
        windows = {
            job: Window(min(window.since, judge.jobs[job].slots_back(window.since, 3)), window.until)
            for job, window in scope.windows(judge).items()
        }
        judge.judge(windows, scope.filters)
        store.keep("trail_verdicts", read_sql("stable/verdicts"))
        while windows := self._earlier(windows):
            judge.judge(windows, scope.filters)
            store.add("trail_verdicts", read_sql("stable/verdicts"))
        self._keep("trail")

    def _earlier(self, windows: dict[str, Window]) -> dict[str, Window]:
        earlier = {}
        end = min(self._judge.at, self.scope.until or self._judge.at)
        query = view("stable/steps/trail_ends")
        for row in self._store.rows(query, tenants=list(self.scope.tenants), **self._judge.parameters):
            facts = self._judge.jobs.get(row["job"])
            if facts and not facts.versions[-1].retired and (window := windows.get(facts.name)):
                first = max(facts.earliest_slot, from_micros(row["born_at"]) - facts.catch_up)
                if window.since > first:
                    step = max(end - window.since, timedelta(hours=4)) * _WIDENING
                    start = window.since - min(step, window.since - first)
                    earlier[facts.name] = Window(start, window.since - MICROSECOND)
        return earlier

    def _keep(self, name: str, **steps: str) -> None:
        sql = with_steps(steps, read_sql(f"stable/{name}"))
        self._store.keep(f"stable_{name}", sql, tenants=list(self.scope.tenants))
        self._kept.add(name)


def _as_verdicts(table: str) -> str:
    return with_steps({"verdicts": f"SELECT * FROM {table}"}, read_sql("stable/verdicts"))
