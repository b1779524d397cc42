"""What the general generator writes with: the operator table, Spark's registry, and hints from a rule's bytecode."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from verifier.campaign.cases.aggregates import calls_of_kind
from verifier.campaign.cases.hazards import SIDE_EFFECTS, SIZED
from verifier.ir import types
from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.oracles.subject import Peer
from verifier.smt.encode.operators import FORMS
from verifier.spark import registry
from verifier.spark.bytecode import Mentions, mentions
from verifier.spark.session import Setup, Spark
from verifier.strategies.general import PLAN_NODES
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.wide_forms import WIDE_FORMS

_TYPES = (
    *(*types.ATOMS, BOOLEAN, INT, INT, INT, INT, INT, DOUBLE, DOUBLE, DOUBLE, STRING, STRING, STRING, types.BINARY),
    *(types.INT_ARRAY, types.array(DOUBLE), types.array(STRING), types.INT_MAP, types.PAIR),
    *(types.TIMESTAMP_NTZ, *types.DURATIONS),
)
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
    "MultiLikeBase": "LikeAll LikeAny",
    "GetDateField": "Year Month DayOfMonth DayOfWeek",
    "UnaryMathExpression": "Sqrt Signum Ceil Floor",
    "String2StringExpression": "Upper Lower",
    "ArraySetLike": "ArrayDistinct ArrayUnion",
    "ConditionalExpression": "If CaseWhen Coalesce",
    "HigherOrderFunction": "ArrayTransform ArrayFilter ArrayExists",
    "AnyTimestampType": "TimestampType",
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
    written = [form for form in (*FORMS, *WIDE_FORMS) if form.since <= spark.installation.release]
    known = {form.op for form in written if form.modelled} | {"AttributeReference"}
    others = (form for sample in samples for form in _forms_of(sample) if form.op not in known)
    return (*written, *dict.fromkeys(others))


def _forms_of(sample: registry.Sample) -> Iterator[Form]:
    """With the first argument left open, and with all. The others keep the example's constants."""
    name = sample.function
    if sample.kind != "scalar":
        return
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
    collated = (types.LOWERCASE_STRING, types.LOWERCASE_STRING, types.array(types.LOWERCASE_STRING))
    return (*_TYPES, *(collated if spark.installation.release >= (4, 0) else ()))


@cache
def vocabulary(spark: Spark, setup: Setup, rule: str | None = None, base: Peer | None = None) -> Vocabulary:
    """For a rule, it favours what the rule's code mentions. With a `base`, only what one of the two versions does."""
    forms, code = all_forms(spark, setup), mentions(spark, rule) if rule else Mentions()
    classes = code.classes
    if base is not None:
        old = [name for own in base.watch for name in mentions(spark.other(base.build), own).classes]
        classes = [name for name in (*classes, *old) if (name in classes) != (name in old)]
    mentioned = [op for name in classes for op in (name, *_stands_for(name))]
    writable = {form.op for form in forms} | PLAN_NODES | {"Join", "Filter", "With"}
    return Vocabulary(
        forms,
        _types(spark),
        favoured_types=[_TYPE_CLASSES[name] for name in mentioned if name in _TYPE_CLASSES],
        weights=dict.fromkeys((op for op in mentioned if op in writable), _FAVOURED),
        constants=[
            (c, STRING if isinstance(c, str) else DOUBLE if isinstance(c, float) else BIGINT) for c in code.constants
        ],
        mentioned=mentioned,
        aggregates=calls_of_kind(spark, setup, "aggregate"),
        window_functions=calls_of_kind(spark, setup, "window"),
    )


@cache
def plans_vocabulary(spark: Spark, setup: Setup) -> Vocabulary:
    """It favours every plan node alike, over expressions."""
    return Vocabulary(
        all_forms(spark, setup), _types(spark), weights=dict.fromkeys([*sorted(PLAN_NODES), "Join"], _FAVOURED)
    )
