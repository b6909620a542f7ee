"""A named query as text that stands by itself."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from cronledger.forensics.catalog import NamedQuery
from cronledger.forensics.views import JUDGED, STORED, stored_view
from cronledger.text import printable
from cronledger.times import iso
from cronledger.verdicts.views import with_steps

_PLACEHOLDER = re.compile(r"\{(\w+):([^{}\n]+)\}")


def standalone(query: NamedQuery, parameters: Mapping[str, Any], command: str) -> str:
    """With its values filled in and, where the store alone can answer, the views that it reads.

    `command` runs SQL from standard input, in the same scope.
    """
    if judged := [name for name in JUDGED if name in query.tables]:
        sql = query.sql
        heading = (
            f"-- This reads {', '.join(judged)}: temporary tables that cronledger makes from the config's\n"
            "-- schedules, by the SQL in sql/views and sql/stable. clickhouse-client does not have them.\n"
            "-- To run it, edited or not:\n"
            f"--   {printable(command)} < FILE\n"
        )
    else:
        sql = with_steps({name: stored_view(name) for name in STORED if name in query.tables}, query.sql)
        heading = "-- This runs as it is in clickhouse-client, in cronledger's database.\n"
    return f"{heading}\n{_PLACEHOLDER.sub(lambda match: _literal(parameters[match[1]], match[2]), sql)};\n"


def _literal(value: Any, kind: str) -> str:
    from clickhouse_connect.driver.binding import format_query_value, format_str

    if isinstance(value, datetime):
        return f"toDateTime64({format_str(iso(value).replace('T', ' ').rstrip('Z'))}, 6, 'UTC')"
    return f"CAST([] AS {kind})" if value == [] else str(format_query_value(value))
