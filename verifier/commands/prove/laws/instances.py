"""The types that T and U are tried at. docs/laws.md says why they stand for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from verifier.ir.case import Settings
from verifier.ir.trees import HOLE, Expr, Plan

_SINCE_4 = ("STRING COLLATE UTF8_LCASE", "STRING COLLATE UNICODE_CI_RTRIM", "VARIANT")
TYPES = (
    *("INT", "DOUBLE", "STRING", "BOOLEAN", "BIGINT", "TINYINT", "SMALLINT", "FLOAT"),
    *(
        "DECIMAL(5,2)",
        "DECIMAL(38,18)",
        "DECIMAL(38,0)",
        "DECIMAL(2,2)",
        "BINARY",
        "DATE",
        "TIMESTAMP",
        "TIMESTAMP_NTZ",
    ),
    *("INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH", "ARRAY<INT>", "ARRAY<DOUBLE>", "STRUCT<x: INT, y: DOUBLE>"),
    *("MAP<INT, STRING>", *_SINCE_4),
)
UNTRIED = "the types that were not tried, such as other decimals and collations, behave as those that were"

_PARAMETRIC = {
    *(
        HOLE,
        "AttributeReference",
        "OuterReference",
        "Alias",
        "Let",
        "LetRef",
        "And",
        "Or",
        "Not",
        "IsNull",
        "IsNotNull",
    ),
    *("If", "CaseWhen", "Coalesce", "EqualTo", "EqualNullSafe", "LessThan", "LessThanOrEqual", "GreaterThan"),
    *("GreaterThanOrEqual", "In", "Least", "Greatest", "CreateNamedStruct", "GetStructField", "CreateArray", "Literal"),
}
"""They pass values on, test them for NULL or compare them, and mean the same in both ANSI modes."""
_PLAIN_PLANS = ("Project", "Filter", "Join", "Union", "Slot", "SubqueryAlias", "View")
"""The analyzer has evaluated nothing in them, as it does in VALUES."""


@dataclass(frozen=True)
class Instance:
    """A law at one type for each variable, in one ANSI mode."""

    types: tuple[tuple[str, str], ...]
    mode: Settings


def assignments(variables: Sequence[str], release: tuple[int, int]) -> list[tuple[tuple[str, str], ...]]:
    """The plainest first."""
    types = [type for type in TYPES if release >= (4, 0) or type not in _SINCE_4]
    found = sorted(product(types, repeat=len(variables)), key=lambda chosen: max(map(types.index, chosen), default=0))
    return [tuple(zip(variables, chosen, strict=True)) for chosen in found]


def is_representative(instance: Instance) -> bool:
    """Of two variables: these few give each of them each type."""
    types = [type for _, type in instance.types]
    return len(set(types)) <= 1 or TYPES[0] in types


def is_parametric(plans: Sequence[Plan], conditions: Sequence[Expr]) -> bool:
    if any(node.op not in _PLAIN_PLANS for plan in plans for node in plan.walk()):
        return False
    nodes = [*(e for plan in plans for e in plan.nodes()), *(e for tree in conditions for e in tree.walk())]
    return all(e.op in _PARAMETRIC or (e.op == "Cast" and e.args[0].type.name == "void") for e in nodes)
