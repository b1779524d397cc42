"""What Spark's analyzer makes of a query's variables and parameter markers."""

from __future__ import annotations

from collections.abc import Mapping

from verifier.ir.case import Case
from verifier.ir.types import DataType
from verifier.spark import wire
from verifier.spark.session import Setup, Spark, in_memory


def variable_places(spark: Spark, case: Case, setup: Setup, declarations: Mapping[str, str]) -> set[int]:
    """Where each name starts that is taken for a variable. A declaration is what follows the name in DECLARE."""
    variables = list(declarations.items())
    return set(spark.request("variablePlaces", list, **in_memory(case, setup), variables=variables).value)


def subquery_types(spark: Spark, case: Case, setup: Setup) -> list[tuple[str, DataType, bool]]:
    """For each scalar subquery and each cast of one: its column's name, the type, and whether that is explicit."""
    casts = spark.request("markerCasts", list, **in_memory(case, setup)).value
    return [(name, wire.read_type(type), is_explicit) for name, type, is_explicit in casts]
