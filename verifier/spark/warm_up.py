"""Has a spare core load what will be needed later, while other work goes on."""

from __future__ import annotations

from verifier.ir.case import Case, Column, Table
from verifier.ir.types import INT, STRING
from verifier.spark import wire
from verifier.spark.session import Setup, Spark, write_setup

_CASE = Case("SELECT a + 1, s FROM t WHERE a > 0", (Table("t", (Column("a", INT), Column("s", STRING))),))


def warm_up(spark: Spark) -> None:
    """It does not wait, and does nothing in a JVM that has run a job."""
    statements = wire.write_statements(_CASE.table_statements({"t": ((1, "a"),)}))
    spark.request("warmUp", bool, setup=write_setup(Setup()), statements=statements, sql=_CASE.query)


def warm_up_collations(spark: Spark) -> None:
    spark.request("warmUpCollations", bool)
