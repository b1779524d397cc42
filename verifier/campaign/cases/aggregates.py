"""The ways to call each aggregate and window function of Spark's registry. Its analyzer says which there are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import cattrs

from verifier.ir import types
from verifier.ir.case import Case, Column, Table
from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.spark import registry
from verifier.spark.cache import remembered
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.errors import RequestError
from verifier.spark.session import Setup, Spark

_WITHIN = " WITHIN GROUP (ORDER BY {0})"
_ARGUMENTS = {
    "aggregate": (
        *("({0})", "({0}, {1})", "()" + _WITHIN, "({0})" + _WITHIN, "({0}, 0.5)", "({0}, true)"),
        *("(0.5)" + _WITHIN, "({0}, 0.5D, 0.5D, 1)"),
    ),
    "window": ("()", "(2)", "({0})", "({0}, 2)", "({0}, 1, {1})", "({0}) IGNORE NULLS", "({0}, 2) IGNORE NULLS"),
}
_LIKELIEST = (INT, BOOLEAN, DOUBLE, types.BINARY)
"""A way of calling that takes none of these is tried with no other type."""
_OTHERS = (BIGINT, types.TINYINT, types.FLOAT, STRING, *types.DECIMALS, types.DATE, types.TIMESTAMP, types.DAY_TIME)
_NESTED = (types.PAIR, types.INT_ARRAY, types.array(DOUBLE))
# These mean nothing outside grouping sets and metric views.
_LEFT_OUT = ("grouping", "grouping_id", "measure")


@cache
def calls_of_kind(spark: Spark, setup: Setup, kind: str) -> tuple[Form, ...]:
    """Cached on disk, since finding them takes thousands of analyses."""
    functions = [f for f in registry.functions(spark, setup) if f.kind == kind and f.name not in _LEFT_OUT]
    code = content_digest([*spark.installation.classpath, Path(__file__)])
    forms = (form for function in functions for form in _forms_of(spark, setup, function))
    name = f"calls-{digest_of(code, [(f.name, f.implementation) for f in functions])}"
    return tuple(cattrs.structure(remembered(name, lambda: cattrs.unstructure(list(forms))), list[Form]))


def _forms_of(spark: Spark, setup: Setup, function: registry.Function) -> Iterator[Form]:
    others = (*_OTHERS, *_NESTED, *[types.LOWERCASE_STRING] * (spark.installation.release >= (4, 0)))
    for template in (function.name + arguments for arguments in _ARGUMENTS[function.kind]):
        has_arguments = "{0}" in template
        if likely := _accepted(spark, setup, function, template, _LIKELIEST if has_arguments else [INT]):
            yield from likely
            yield from _accepted(spark, setup, function, template, others) if has_arguments else ()
            # Constants in place of a second column add nothing, and `rank` takes arguments only for the analyzer's use.
            if template.endswith(("()", "({0}, {1})", "({0})" + _WITHIN)):
                return


def _accepted(
    spark: Spark, setup: Setup, function: registry.Function, template: str, tried: Sequence[DataType]
) -> list[Form]:
    query = f"SELECT {template.format('a', 'b')}{' OVER (ORDER BY 1)' * (function.kind == 'window')} FROM t"
    arity, op = sum(hole in template for hole in ("{0}", "{1}")), function.implementation
    found = []
    with spark.scope() as scope:
        cases = (Case(query, (Table("t", (Column("a", type), Column("b", type))),)) for type in tried)
        plans = [spark.plan(f"{scope}/call", case, setup, optimize=False, trees=False) for case in cases]
        for type, plan in zip(tried, plans, strict=True):
            try:
                [(_, result)] = plan.value.columns
            except RequestError:
                continue
            name = op.rsplit(".", 1)[-1].removesuffix("$").removesuffix("ExpressionBuilder").removesuffix("Builder")
            found.append(Form(template, (type,) * arity, result, name, exact=False, modelled=False))
    return found
