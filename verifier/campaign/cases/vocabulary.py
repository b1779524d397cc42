"""What the general generator writes with: the operator table, Spark's registry, and hints from a rule's bytecode."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from verifier.campaign.cases.hazards import SIDE_EFFECTS, SIZED
from verifier.ir import types
from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.oracles.subject import Peer
from verifier.smt.encode.operators import FORMS
from verifier.spark import registry
from verifier.spark.session import Setup, Spark
from verifier.strategies.general import PLAN_NODES
from verifier.strategies.vocabulary import Vocabulary

_TYPES = (*types.ATOMS, INT, INT, INT, DOUBLE, DOUBLE, STRING, STRING, types.INT_ARRAY, types.INT_MAP, types.PAIR)
_FAVOURED = 25.0
_COMPARISONS = "EqualTo EqualNullSafe LessThan LessThanOrEqual GreaterThan GreaterThanOrEqual"
# Superclasses and extractors that rules match on.
_STANDS_FOR = {
    "BinaryComparison": _COMPARISONS,
    "In": "In InSet",
    "Equality": "EqualTo EqualNullSafe",
    "BinaryArithmetic": "Add Subtract Multiply Divide Remainder",
    "BinaryOperator": "Add Multiply And Or " + _COMPARISONS,
    "StringPredicate": "StartsWith EndsWith Contains",
    "ExtractValue": "GetStructField GetArrayItem GetMapValue",
    "CreateStruct": "CreateNamedStruct",
    "ExtractEquiJoinKeys": "Join",
    "Between": "GreaterThanOrEqual",
    "With": "With GreaterThanOrEqual If",
    "NullIf": "If",
    "Nvl": "Coalesce",
}
# What it takes in a query to get the physical operators whose classes match.
_PLANNED_FROM = {
    r"Join\w*(Exec)?$|Cartesian|Broadcast|Skew": "Join Exists InSubquery",
    r"AggregateExec": "Aggregate Distinct",
    r"Window\w*Exec": "Window",
    r"^SortExec|RangePartitioning|TakeOrdered": "Sort",
    r"LimitExec|TakeOrdered": "Limit",
    r"UnionExec|Reused": "Union",
    r"ExpandExec": "Expand",
    r"GenerateExec": "Generate",
    r"FilterExec|ScanExec": "Filter",
    r"Subquery\w*Exec": "ScalarSubquery",
}
_TYPE_CLASSES = {
    "IntegerLiteral": INT, "LongLiteral": BIGINT, "DoubleLiteral": DOUBLE, "StringLiteral": STRING,
    "ByteType": types.TINYINT, "ShortType": types.SMALLINT, "IntegerType": INT, "LongType": BIGINT,
    "FloatType": types.FLOAT, "DoubleType": DOUBLE, "DecimalType": types.DECIMALS[0], "StringType": STRING,
    "BooleanType": BOOLEAN, "DateType": types.DATE, "TimestampType": types.TIMESTAMP, "ArrayType": types.INT_ARRAY,
}  # fmt: skip
# Their value comes from outside the query, or they cannot give one.
_NOT_FUNCTIONS_OF_ARGUMENTS = ("aes_encrypt", "raise_error", "assert_true", "typeof", "collation", "grouping")


@cache
def all_forms(spark: Spark, setup: Setup) -> tuple[Form, ...]:
    scalar = [function for function in registry.functions(spark, setup) if function.kind == "scalar"]
    samples = [sample for found in registry.samples(spark, setup, scalar).values() for sample in found]
    modelled = [form for form in FORMS if form.since <= spark.installation.release]
    known = {form.op for form in modelled} | {"AttributeReference"}
    others = (form for sample in samples for form in _forms_of(sample) if form.op not in known)
    return (*modelled, *dict.fromkeys(others))


def _forms_of(sample: registry.Sample) -> Iterator[Form]:
    """With the first argument left open, and with all. The others keep the example's constants."""
    name = sample.function
    if not sample.deterministic or name in SIDE_EFFECTS or name in _NOT_FUNCTIONS_OF_ARGUMENTS or not sample.classes:
        return
    open_ = [i for i, arg in enumerate(sample.args) if arg.variable and arg.type in _TYPES]
    open_ = [
        i
        for i in open_
        if name not in SIZED or (i == 0 and name not in ("space", "sequence", "printf", "format_string"))
    ]
    for holes in dict.fromkeys((tuple(open_[:1]), tuple(open_))) if open_ else ():
        texts = [f"\0{holes.index(i)}\1" if i in holes else arg.sql for i, arg in enumerate(sample.args)]
        template = sample.sql(texts).replace("{", "{{").replace("}", "}}").replace("\0", "{").replace("\1", "}")
        signature = tuple(sample.args[i].type or types.VOID for i in holes)
        for op in sample.classes[:1] if sample.classes[-1] in ("StaticInvoke", "Invoke") else sample.classes[-1:]:
            yield Form(template, signature, sample.result, op, exact=False, modelled=False)
            if STRING in signature and sample.result in (INT, BOOLEAN):
                collated = tuple(types.LOWERCASE_STRING if arg == STRING else arg for arg in signature)
                yield Form(template, collated, sample.result, op, exact=False, since=(4, 0), modelled=False)


def _stands_for(name: str) -> list[str]:
    is_physical = re.search("Exec$|Partitioning|dJoin$|HashJoin$", name)
    planned = (ops for pattern, ops in _PLANNED_FROM.items() if is_physical and re.search(pattern, name))
    return " ".join([_STANDS_FOR.get(name, name), *planned]).split()


def _types(spark: Spark) -> tuple[DataType, ...]:
    return (*_TYPES, *[types.LOWERCASE_STRING] * (spark.installation.release >= (4, 0)))


@cache
def vocabulary(spark: Spark, setup: Setup, rule: str | None = None, base: Peer | None = None) -> Vocabulary:
    """For a rule, it favours what the rule's code mentions. With a `base`, only what one of the two versions does."""
    forms = all_forms(spark, setup)
    classes, constants = spark.mentions(rule) if rule else ([], [])
    if base is not None:
        old = [name for own in base.watch for name in spark.other(base.build).mentions(own)[0]]
        classes = [name for name in (*classes, *old) if (name in classes) != (name in old)]
    writable = {form.op for form in forms} | PLAN_NODES | {"Join", "Filter", "With"}
    ops = [op for name in classes for op in _stands_for(name) if op in writable]
    favoured = [_TYPE_CLASSES[name] for name in classes if name in _TYPE_CLASSES]
    return Vocabulary(
        forms,
        _types(spark),
        favoured_types=favoured,
        weights=dict.fromkeys(ops, _FAVOURED),
        constants=[
            (c, STRING if isinstance(c, str) else DOUBLE if isinstance(c, float) else BIGINT) for c in constants
        ],
    )


@cache
def plans_vocabulary(spark: Spark, setup: Setup) -> Vocabulary:
    """It favours every plan node alike, over expressions."""
    return Vocabulary(
        all_forms(spark, setup), _types(spark), weights=dict.fromkeys([*sorted(PLAN_NODES), "Join"], _FAVOURED)
    )
