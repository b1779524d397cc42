"""Strings, as sequences of code points."""

import z3

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import BOOLEAN, INT, LOWERCASE_STRING, STRING
from verifier.smt.encode import alphabet
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, ite, no
from verifier.smt.encode.table import operator

_TESTS = {"StartsWith": z3.PrefixOf, "EndsWith": z3.SuffixOf, "Contains": lambda part, whole: z3.Contains(whole, part)}
_PATTERNS = ("", "%", "a", "a%", "%a", "%a%", "a%a", "a%b", "_", "a_", "%_%", "a%%", r"\\%", r"a\\_%", "_%ß")
_BYTEWISE = "With a collation it is an unknown function."


def _are_strings(call: Call) -> bool:
    return all(arg.type.name == "string" for arg in call.node.args)


def _joined(call: Call, left: Term, right: Term) -> Term:
    return call.theory.costly("concat", z3.Concat, left, right)


@operator("Length", forms("length({0})", (STRING, LOWERCASE_STRING), (T,), INT))
def length(call: Call) -> Cell | None:
    if not _are_strings(call):
        return None
    count = call.theory.costly("length", z3.Length, call.strict()[0].data, sort=z3.IntSort())
    call.theory.require(all_of(count >= 0, count <= INT.bounds[1]))
    return call.result(
        call.theory.costly("bits", lambda n: z3.Int2BV(n, 32), count, sort=z3.BitVecSort(32)), number=count
    )


@operator(
    "Concat", [Form("concat({0}, {1})", (STRING,) * 2, STRING), Form("({0} || {1} || {2})", (STRING,) * 3, STRING)]
)
def concat(call: Call) -> Cell | None:
    if call.type.name != "string" or not call.node.args:
        return None
    first, *rest = parts = call.every()
    whole = first.data
    for part in rest:
        whole = _joined(call, whole, part.data)
    return call.result(whole, null=any_of(*(part.null for part in parts)))


@operator("ConcatWs", [Form("concat_ws({0}, {1}, {2})", (STRING,) * 3, STRING)], limits="Not with an array.")
def concat_ws(call: Call) -> Cell | None:
    if not _are_strings(call):
        return None
    separator, *parts = call.every()
    whole, started = call.theory.constant("", STRING).data, FALSE
    for part in parts:
        extended = ite(started, _joined(call, _joined(call, whole, separator.data), part.data), part.data)
        whole, started = ite(part.null, whole, extended), any_of(started, no(part.null))
    return call.result(whole, null=separator.null)


@operator(
    "Substring",
    [Form("substring({0}, {1}, {2})", (STRING, INT, INT), STRING), Form("substring({0}, {1})", (STRING, INT), STRING)],
    [Form("left({0}, {1})", (STRING, INT), STRING)],
)
def substring(call: Call) -> Cell | None:
    if call.type.name != "string":
        return None
    text, position, count = call.strict()

    def cut(string: Term, *_: Term) -> Term:
        at = position.integer
        start = ite(at > 0, at - 1, ite(at < 0, z3.Length(string) + at, z3.IntVal(0)))
        clamped = ite(start < 0, z3.IntVal(0), start)
        return z3.SubString(string, clamped, start + count.integer - clamped)

    return call.result(call.theory.costly("substring", cut, text.data, position.data, count.data))


@operator("StartsWith", forms("startswith({0}, {1})", (STRING, LOWERCASE_STRING), (T, T), BOOLEAN), limits=_BYTEWISE)
@operator("EndsWith", forms("endswith({0}, {1})", (STRING, LOWERCASE_STRING), (T, T), BOOLEAN), limits=_BYTEWISE)
@operator("Contains", forms("contains({0}, {1})", (STRING, LOWERCASE_STRING), (T, T), BOOLEAN), limits=_BYTEWISE)
def holds_part(call: Call) -> Cell:
    whole, part = call.strict()
    if whole.type != STRING or part.type != STRING:
        return call.unknown([whole, part])
    return call.result(
        call.theory.costly(call.node.op, _TESTS[call.node.op], part.data, whole.data, sort=z3.BoolSort())
    )


@operator(
    "Like",
    [Form(f"({{0}} LIKE '{pattern}')", (STRING,), BOOLEAN) for pattern in _PATTERNS],
    [
        Form("({0} LIKE 'a!%%' ESCAPE '!')", (STRING,), BOOLEAN),
        Form("({0} LIKE {1})", (STRING,) * 2, BOOLEAN, exact=False),
    ],
    forms("({0} LIKE 'a%')", [LOWERCASE_STRING], (T,), BOOLEAN),
    limits="With a collation, or a pattern that is not a literal, it is an unknown function but for NULL.",
    fields=["escapeChar"],
)
def like(call: Call) -> Cell:
    text, pattern = call.strict()
    written, escape = call.node.args[1], call.node.fields["escapeChar"]
    pieces = _pieces(written.value, escape) if isinstance(written.value, str) and text.type == STRING else None
    if pieces is None:
        return call.unknown([text, pattern])
    key = ("like", written.value, escape)
    return call.result(call.theory.costly(key, lambda s: _matches(s, pieces), text.data, sort=z3.BoolSort()))


def _pieces(pattern: str, escape: str) -> list[list[str | None]] | None:
    """The stretches between `%`s, with None for `_`. None if Spark would refuse the pattern."""
    pieces: list[list[str | None]] = [[]]
    chars = iter(pattern)
    for char in chars:
        if char == escape:
            pieces[-1].append(next(chars, ""))
            if pieces[-1][-1] not in ("_", "%", escape):
                return None
        elif char == "%":
            pieces.append([])
        else:
            pieces[-1].append(None if char == "_" else char)
    return None if alphabet.to_z3(pattern) is None else pieces


def _matches(string: Term, pieces: list[list[str | None]]) -> Term:
    # z3 relates these to startswith, endswith and contains at once, and a regular expression only with luck.
    if not any(None in piece for piece in pieces):
        first, *rest = words = ["".join(filter(None, piece)) for piece in pieces]
        middle = [word for word in rest[:-1] if word]
        if not rest:
            return string == alphabet.to_z3(first)
        if not middle:
            ends = z3.PrefixOf(alphabet.to_z3(first), string), z3.SuffixOf(alphabet.to_z3(rest[-1]), string)
            return all_of(*ends, z3.Length(string) >= len("".join(words)))
        if len(middle) == 1 and not first and not rest[-1]:
            return z3.Contains(string, alphabet.to_z3(middle[0]))
    sort = z3.ReSort(z3.StringSort())
    parts = [z3.Re("")] * 2
    for i, piece in enumerate(pieces):
        parts += [z3.Full(sort)] if i else []
        parts += [z3.AllChar(sort) if char is None else z3.Re(alphabet.to_z3(char)) for char in piece]
    return z3.InRe(string, z3.Concat(*parts))
