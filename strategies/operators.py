"""The forms that a user's options leave, from the operator table that the prover and the gate use."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from verifier.errors import VerifierError
from verifier.ir import types
from verifier.ir.forms import Form
from verifier.ir.types import DOUBLE, INT, STRING, DataType, quoted
from verifier.ir.values import string_literal
from verifier.smt.encode.operators import FORMS

_COMPARING = {"EqualTo", "EqualNullSafe", "LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual", "In"}
_FOR_ANY_TYPE = {"IsNull", "IsNotNull", "If", "CaseWhen", "Coalesce"}
_TOTAL = {
    *_COMPARING, *_FOR_ANY_TYPE, "InSet", "And", "Or", "Not", "Greatest", "Least", "IsNaN", "NaNvl", "BitwiseAnd",
    "BitwiseOr", "BitwiseXor", "BitwiseNot", "ShiftLeft", "ShiftRight", "ShiftRightUnsigned", "Length", "Concat",
    "ConcatWs", "Substring", "Contains", "StartsWith", "EndsWith", "Like", "UnixDate", "DateDiff", "Size",
    "CreateArray", "CreateNamedStruct", "GetStructField",
}  # fmt: skip
"""They never raise. Most also give a value wherever their arguments have one."""
_ARITHMETIC = {"Add", "Subtract", "Multiply", "UnaryMinus", "Abs"}


def forms_for(
    wanted: Collection[DataType], operators: Collection[str] | None, *, allow_nulls: bool, allow_errors: bool
) -> list[Form]:
    """They work on every release of Spark that has the `wanted` types."""
    has_collation = any(part.collation for type in wanted for part in type.walk())
    table = [f for f in FORMS if f.args and f.since <= ((4, 0) if has_collation else (3, 5))]
    forms = list(dict.fromkeys([*table, *(form for type in wanted for form in _on_other_type(type))]))
    if operators is not None:
        forms = list(dict.fromkeys(form for name in operators for form in _named(name, forms)))
    return [f for f in forms if (allow_errors or _never_raises(f)) and (allow_nulls or _never_makes_null(f))]


def _spelling(form: Form) -> str:
    """Such as `+`, `coalesce`, `CAST` or `IS NOT NULL`."""
    if form.op in ("GetArrayItem", "GetMapValue", "GetStructField") and not form.template.startswith("get"):
        return "." if form.op == "GetStructField" else "[]"
    word = re.search(r"IS[A-Z ]*[A-Z]|[A-Za-z_]\w*|[-+*/%<>=~^|&]+", form.template)
    return form.op if word is None or form.op in ("RaiseError", "TryEval") else word[0]


def _named(name: str, forms: list[Form]) -> list[Form]:
    wanted = {"!=": "<>", "==": "="}.get(name, str(name).lower())
    found = (
        [form for form in forms if form.op == name]
        or [form for form in forms if _spelling(form).lower() == wanted]
        or [form for form in forms if form.op.lower() == wanted]
    )
    if not found:
        known = sorted({word for form in forms for word in (form.op, _spelling(form))})
        close = difflib.get_close_matches(str(name), known, n=2)
        raise VerifierError(
            f"The strategies have no operator {name!r}. "
            + (f"Did you mean {' or '.join(close)}?" if close else f"They have: {', '.join(known)}.")
        )
    return found


def _is_total(form: Form) -> bool:
    on_floats = form.op in _ARITHMETIC and form.result.is_floating
    return form.op in _TOTAL or on_floats or (form.op == "Cast" and form.result == STRING)


def _never_raises(form: Form) -> bool:
    # On a decimal, `try_multiply` and its like raise in some releases.
    is_attempt = _spelling(form).lower() in ("try_cast", "try_add", "try_subtract", "try_multiply", "try_divide", "get")
    return _is_total(form) or (is_attempt and (form.op == "Cast" or form.args[0].name != "decimal"))


def _never_makes_null(form: Form) -> bool:
    lacks_else = form.op == "CaseWhen" and " ELSE " not in form.template
    has_null = bool(re.search(r"nullif|, NULL", form.template))
    # An integer that overflows raises or wraps, where a decimal may give NULL.
    on_integers = form.op in _ARITHMETIC and form.result.is_integral and not form.template.startswith("try_")
    return on_integers or (_is_total(form) and not lacks_else and not has_null)


def _on_other_type(type: DataType) -> Iterator[Form]:
    """The table has each operator on a few types only."""
    generic = _FOR_ANY_TYPE | (_COMPARING if type.is_comparable else set())
    for form in FORMS:
        if form.op in generic and STRING in form.args and (type.is_comparable or "nullif" not in form.template):
            args = tuple(type if arg == STRING else arg for arg in form.args)
            yield replace(form, args=args, result=type if form.result == STRING else form.result)
    if type not in types.ATOMS:
        yield Form("CAST({0} AS STRING)", (type,), STRING, "Cast")
    if type.name == "decimal" and type not in types.DECIMALS:
        yield Form("CAST({0} AS DOUBLE)", (type,), DOUBLE, "Cast")
        for op, symbol in (("Add", "+"), ("Subtract", "-"), ("Multiply", "*")):
            yield Form(f"CAST({{0}} {symbol} {{1}} AS {type.sql})", (type, type), type, op)
    if type.parts and type not in (types.INT_ARRAY, types.INT_MAP, types.PAIR):
        yield from _on_nested(type)


def _on_nested(type: DataType) -> Iterable[Form]:
    if type.name == "struct":
        fields = ", ".join(f"{_braced(string_literal(name))}, {{{i}}}" for i, name in enumerate(type.labels))
        parts = zip(type.labels, type.parts, strict=True)
        return [
            Form(f"named_struct({fields})", type.parts, type, "CreateNamedStruct"),
            *(Form(f"({{0}}).{_braced(quoted(name))}", (type,), part, "GetStructField") for name, part in parts),
        ]
    size = Form("size({0})", (type,), INT, "Size")
    if type.name == "map":
        return [size, Form("({0})[{1}]", (type, type.parts[0]), type.parts[1], "GetMapValue")]
    return [
        size,
        Form("array({0}, {1})", type.parts * 2, type, "CreateArray"),
        Form("get({0}, {1})", (type, INT), type.parts[0], "GetArrayItem"),
    ]


def _braced(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
