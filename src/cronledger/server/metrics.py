"""Prometheus metrics. No label's value comes from a request or a log line."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from cronledger import times
from cronledger.errors import CronledgerError
from cronledger.monitor.backlog import oldest_pending, read_backlog
from cronledger.monitor.health import last_pass
from cronledger.server.context import Context
from cronledger.server.questions import Question
from cronledger.server.refusal import RefusalError
from cronledger.sqlfiles import read_sql
from cronledger.store import Store
from cronledger.verdicts import STATUSES, judge_standing
from cronledger.verdicts.views import view

#: Configured jobs past this many, and jobs that only the logs know, share the label `job=""`.
MOST_JOB_LABELS = 500
#: Scrapes this close together share one judgement.
SHARED_SECONDS = 5


@dataclass
class _Collected:
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


class Metrics:
    def __init__(self, context: Context) -> None:
        self._context, self._counters = context, CollectorRegistry()
        self.requests = self._counter("http_requests", "Requests answered.", "route", "code")
        self._lines = self._counter("lines", "Lines of HTTP batches, by what became of them.", "outcome")

    def count_lines(self, outcome: str, count: int) -> None:
        self._lines.labels(outcome).inc(count)

    async def scrape(self, request: Request) -> Response:
        """It answers while the store is down too, which is when it is needed most."""
        intake, judged = self._context.intake, []
        with suppress(CronledgerError, RefusalError):
            if intake.is_up:
                judged = await self._context.readers.shared("metrics", self._read, SHARED_SECONDS)
        own = [
            _gauge("up", "1 if the store takes writes and could be judged.", bool(judged)),
            _gauge("spooled_bytes", "Acknowledged pings that wait for the store.", intake.spooled_bytes),
        ]
        text = generate_latest(_Collected([*own, *judged, *self._counters.collect()]))
        return Response(text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"cronledger_{name}", meaning, labels, registry=self._counters)

    def _read(self, store: Store) -> list[Metric]:
        judge = Question.of(QueryParams()).judge(store, self._context.catalog.config)
        judge_standing(judge)
        live = {
            job: facts.versions[-1] for job, facts in judge.jobs.items() if not facts.versions[-1].retired
        }
        named = set(sorted(filter(self._context.catalog.policy, live))[:MOST_JOB_LABELS])
        verdicts = dict.fromkeys(STATUSES, 0.0)
        verdicts |= {row["status"]: row["rows"] for row in store.rows(read_sql("server/latest_statuses"))}
        standing, ages = dict.fromkeys([*sorted(named), ""], 0.0), dict[str, float]()
        for row in store.rows("SELECT job, count() AS rows FROM standing GROUP BY job"):
            standing[row["job"] if row["job"] in named else ""] += row["rows"]
        for row in store.rows(view("server/stalest_watermarks"), **judge.parameters):
            if row["job"] in live:
                label = row["job"] if row["job"] in named else ""
                ages[label] = max(ages.get(label, 0), _age(row["watermark"]))
        [intake], last = store.rows(read_sql("server/ingest_health")), last_pass(store)
        pending = oldest_pending(read_backlog(store))
        lags = {key: lag for key in ("median", "longest") if (lag := intake[f"{key}_lag"]) is not None}
        return [
            _gauges("verdicts", "Jobs and tenants, by their latest row's status.", "status", verdicts),
            _gauges("needs_action", "Bad rows that have not recovered, however old.", "job", standing),
            _gauges("watermark_age_seconds", "Since the stalest tenant's last healthy slot.", "job", ages),
            _gauges("ingest_lag_seconds", "From occurring to being stored, lately.", "statistic", lags),
            _gauge("rejected_lines", "Lines that could not be read and are kept.", intake["rejects"]),
            _gauge(
                "last_pass_timestamp_seconds",
                "When a monitor last completed a pass; 0 if none has.",
                last["finished_at"].timestamp() if last else 0,
            ),
            _gauge(
                "oldest_pending_alert_age_seconds", "0 if no alert waits.", _age(pending) if pending else 0
            ),
        ]


def _age(time: datetime) -> float:
    return (times.now() - time).total_seconds()


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"cronledger_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(f"cronledger_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
