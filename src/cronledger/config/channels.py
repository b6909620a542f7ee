"""The `[channels.NAME]` tables. No error here repeats a URL, which is often the secret itself."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from cronledger.config import values
from cronledger.config.table import BadValueError, as_table, read_table, setting, under
from cronledger.text import quoted


def _url(value: Any, *schemes: str) -> str:
    url = values.text(value).strip()
    with suppress(ValueError):
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        if parts.scheme in schemes and host and parts.port != 0 and url.isprintable() and " " not in url:
            return url
    raise ValueError(f"expected a URL that begins {' or '.join(f'{scheme}://' for scheme in schemes)}.")


def http_url(value: Any) -> str:
    return _url(value, "https", "http")


def _headers(value: Any) -> dict[str, str]:
    headers = values.map_of(values.ascii_line)(value)
    for name in headers:
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            raise BadValueError("is not the name of a header.", name)
    return headers


def _address(value: Any) -> str:
    address = values.text(value).strip()
    mailbox = r"[^\s@<>,;]+@[^\s@<>,;]+"
    if not (address.isprintable() and re.fullmatch(rf"{mailbox}|[^@<>]*<{mailbox}>", address)):
        raise ValueError(f"{quoted(address)} is not one email address. Put several in a [list].")
    return address


def _addresses(value: Any) -> tuple[str, ...]:
    if not (addresses := values.list_of(_address)([value] if isinstance(value, str) else value)):
        raise ValueError("must not be empty.")
    return addresses


@dataclass(frozen=True, kw_only=True)
class Channel:
    """The base of every type. By itself it is standard output."""

    type: str = setting(values.text, "stdout")


@dataclass(frozen=True, kw_only=True)
class Worded(Channel):
    #: A jinja2 file, from the config's folder.
    template: str | None = setting(values.text, None)


@dataclass(frozen=True, kw_only=True)
class Webhook(Channel):
    url: str = setting(http_url, secret=True)
    secret: str | None = setting(values.text, None, secret=True)
    headers: dict[str, str] = setting(_headers, {}, secret=True)


@dataclass(frozen=True, kw_only=True)
class Slack(Worded):
    url: str = setting(http_url, secret=True)


@dataclass(frozen=True, kw_only=True)
class Email(Worded):
    url: str = setting(lambda value: _url(value, "smtp", "smtps"), secret=True)
    sender: str = setting(_address, key="from")
    to: tuple[str, ...] = setting(_addresses)
    #: Unset, it is required of every host but this one.
    starttls: bool | None = setting(values.boolean, None)


@dataclass(frozen=True, kw_only=True)
class PagerDuty(Worded):
    routing_key: str = setting(values.ascii_line, secret=True)
    url: str = setting(http_url, "https://events.pagerduty.com/v2/enqueue", secret=True)
    severity: str = setting(values.one_of("critical", "error", "warning", "info"), "critical")


@dataclass(frozen=True, kw_only=True)
class Apprise(Worded):
    url: str = setting(lambda value: values.text(value).strip(), secret=True)


TYPES: dict[str, type[Channel]] = {
    "webhook": Webhook,
    "slack": Slack,
    "email": Email,
    "pagerduty": PagerDuty,
    "apprise": Apprise,
}


def read_channel(value: Any) -> Channel:
    table = as_table(value)
    with under("type"):
        if "type" not in table:
            raise ValueError(f"this key is required: one of {', '.join(TYPES)}.")
        name = values.one_of(*TYPES)(table["type"])
    return read_table(TYPES[name], table | {"type": name})
