"""Drafts a config from a crontab, Kubernetes CronJobs, a Healthchecks export or past logs."""

from cronledger.adoption.draft import Draft
from cronledger.adoption.rendering import render
from cronledger.adoption.sources import draft_from

__all__ = ["Draft", "draft_from", "render"]
