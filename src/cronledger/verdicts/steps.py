"""Runs views in one session, with the parameters that they all take."""

from collections.abc import Mapping
from dataclasses import dataclass

from cronledger.store import Row, Store

#: With no index to use, optimizing a plan takes longer than it saves.
AS_WRITTEN = "\nSETTINGS query_plan_enable_optimizations = 0"


@dataclass(frozen=True)
class Steps:
    store: Store
    parameters: Mapping[str, object]

    def rows(self, sql: str, **parameters: object) -> list[Row]:
        return self.store.rows(sql, **self.parameters, **parameters)

    def add(self, table: str, sql: str, **parameters: object) -> None:
        self.store.add(table, sql, **{**self.parameters, **parameters})

    def derive(self, table: str, sql: str, **parameters: object) -> None:
        """As `add`, for a query that reads only temporary tables."""
        self.add(table, sql + AS_WRITTEN, **parameters)
