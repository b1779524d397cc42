"""Expressions that the model leaves open, and that the optimizer has rules or special cases for.

Each line of wide_forms.txt has a Catalyst class, a signature and a template. `T` stands for each of a few types.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from verifier.ir import types
from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType

_TYPES = {
    "bool": BOOLEAN,
    "int": INT,
    "long": BIGINT,
    "double": DOUBLE,
    "float": types.FLOAT,
    "str": STRING,
    "lcase": types.LOWERCASE_STRING,
    "bin": types.BINARY,
    "date": types.DATE,
    "ts": types.TIMESTAMP,
    "ntz": types.TIMESTAMP_NTZ,
    "dec": types.DECIMALS[0],
    "days": types.DAY_TIME,
    "months": types.YEAR_MONTH,
    "pair": types.PAIR,
    "map": types.INT_MAP,
}
_ELEMENTS = ("int", "double", "str", "lcase")


def _type(word: str, element: str) -> DataType:
    name = word.strip("[]")
    type = _TYPES[element if name == "T" else name]
    return types.array(type) if name != word else type


def _forms() -> Iterator[Form]:
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        head, tail = line.split(" -> ", 1)
        (op, *args), (result, template) = head.split(), tail.split(maxsplit=1)
        for element in _ELEMENTS if "T" in "".join(args) else ("",):
            signature = [_type(word, element) for word in (*args, result)]
            is_new = any(part.collation for type in signature for part in type.walk()) or "COLLATE" in template
            since = (4, 0) if is_new or op == "VariantGet" else (3, 5)
            yield Form(template, tuple(signature[:-1]), signature[-1], op, exact=False, since=since, modelled=False)


WIDE_FORMS = tuple(_forms())
