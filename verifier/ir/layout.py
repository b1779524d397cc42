"""How a table's rows lie in files, and how a query gets to them. None of it may change an answer."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace

from verifier.ir.types import quoted
from verifier.ir.values import string_literal

WAREHOUSE = "${spark.sql.warehouse.dir}"
"""Spark fills it in."""


@dataclass(frozen=True, slots=True)
class Buckets:
    count: int
    columns: tuple[str, ...]
    sorted_by: tuple[str, ...] = ()

    @property
    def sql(self) -> str:
        order = f" SORTED BY ({listed(self.sorted_by)})" if self.sorted_by else ""
        return f"CLUSTERED BY ({listed(self.columns)}){order} INTO {self.count} BUCKETS"


@dataclass(frozen=True, slots=True)
class Layout:
    """Columns are named in lower case."""

    format: str = "parquet"
    options: tuple[tuple[str, str], ...] = ()
    partitions: tuple[str, ...] = ()
    buckets: Buckets | None = None
    inserts: int = 1
    """The rows are dealt out in turn to so many INSERTs, each of which writes files of its own."""
    empty_file: bool = False
    v2: bool = False
    """It is read through the V2 file source."""
    cached: bool = False
    hint: str = ""
    """The strategy that a join with it is asked to use, with this table as the build side."""
    behind_view: bool = False
    """Even if nothing else asks for one. It then shares its files with a layout that does."""

    @property
    def needs_view(self) -> bool:
        return self.behind_view or self.v2 or bool(self.hint)

    @property
    def clauses(self) -> list[str]:
        """Those of its CREATE TABLE."""
        options = ", ".join(f"{string_literal(key)} {string_literal(value)}" for key, value in self.options)
        return [
            f"USING {self.format}",
            *([f"OPTIONS ({options})"] if options else []),
            *([f"PARTITIONED BY ({listed(self.partitions)})"] if self.partitions else []),
            *([self.buckets.sql] if self.buckets else []),
        ]

    @property
    def terms(self) -> list[str]:
        """In what it differs from one Parquet file, for people."""
        others = {
            f"{self.inserts} INSERTs": self.inserts > 1,
            "an empty file": self.empty_file,
            "the V2 file source": self.v2,
            "CACHE TABLE": self.cached,
            f"a {self.hint} hint": bool(self.hint),
        }
        own = [clause for clause in self.clauses if clause not in PLAIN.clauses]
        return own + [term for term, applies in others.items() if applies]

    def simpler(self) -> Iterator[Layout]:
        """Each has one feature less."""
        for field in fields(self):
            if getattr(self, field.name) != getattr(PLAIN, field.name):
                yield replace(self, **{field.name: getattr(PLAIN, field.name)})
        if self.buckets and self.buckets.sorted_by:
            yield replace(self, buckets=replace(self.buckets, sorted_by=()))

    def within(self, columns: Collection[str]) -> Layout:
        """For a table that may have lost some columns. One at least must stay in the files."""
        names, buckets = {name.lower() for name in columns}, self.buckets
        return replace(
            self,
            partitions=self.partitions if set(self.partitions) < names else (),
            buckets=buckets if buckets and {*buckets.columns, *buckets.sorted_by} <= names else None,
        )


PLAIN = Layout()


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))
