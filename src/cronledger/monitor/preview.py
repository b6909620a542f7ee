"""The alerts that a pass would raise. Nothing is stored or sent."""

from datetime import datetime

from cronledger import times
from cronledger.channels import Alert
from cronledger.config import Config
from cronledger.monitor.progress import Progress
from cronledger.monitor.review import Review
from cronledger.monitor.routes import Routes
from cronledger.monitor.survey import Survey
from cronledger.store import Store


def preview(store: Store, config: Config, at: datetime | None = None) -> dict[str, list[Alert]]:
    """By channel."""
    survey = Survey(store, config, Progress.before(store, at), at or times.now())
    review = Review(store, survey, Routes(config))
    review.run(None, lambda: None)
    found: dict[str, list[Alert]] = {}
    for row in review.ledger.transitions(survey.now):
        for key, channel, kind in zip(
            row["alert_keys"], row["alert_channels"], row["alert_kinds"], strict=True
        ):
            evidence = (kind == "recovered" and row["recovery"]) or row["evidence"]
            known = row | {"key": key, "kind": kind, "incident": row["id"], "evidence": evidence}
            found.setdefault(channel, []).append(Alert(*(known[name] for name in Alert._fields)))
    return found
