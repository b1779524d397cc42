"""CAST and TRY_CAST."""

import z3

from verifier.ir.forms import Form
from verifier.ir.types import (
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    INT_ARRAY,
    INT_MAP,
    NUMBERS,
    PAIR,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    DataType,
    decimal,
)
from verifier.smt.encode import instants
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose, sort_of
from verifier.smt.encode.logic import FALSE, Term, all_of, ite, no, resized, within
from verifier.smt.encode.operators import decimals
from verifier.smt.encode.operators.floats import NEAREST, saturated
from verifier.smt.encode.table import EVAL_MODE, operator
from verifier.smt.encode.theory import float_constant

_SAFE_PLACES = 6
_SCALARS = (BOOLEAN, *NUMBERS)
# Enough bits that rounding a quotient of 38-digit numbers twice is the same as rounding it once.
_WIDE_FLOAT = z3.FPSort(11, 200)
_OPEN = [(t, STRING) for t in (INT, DOUBLE, decimal(5, 2), DATE)] + [(STRING, t) for t in (INT, DOUBLE, BOOLEAN, DATE)]
_INSTANTS = (DATE, TIMESTAMP, TIMESTAMP_NTZ)


def _goes_through_double(source: DataType, target: DataType) -> bool:
    """Whether that detour, which the checked casts take, can round up to the next integer."""
    return source.precision > 15 and source.scale > _SAFE_PLACES and target.is_integral and target.bits <= 32


def _casts() -> list[Form]:
    pairs = [(a, b) for a in _SCALARS for b in _SCALARS if a != b] + [(BOOLEAN, STRING), (INT, decimal(10, 0))]
    pairs += [(type, type) for type in (INT_ARRAY, INT_MAP, PAIR)]
    pairs += [(a, b) for a in _INSTANTS for b in _INSTANTS if a != b]
    exact = [(a, b) for a, b in pairs if not (a.is_floating and b.precision) and not _goes_through_double(a, b)]
    return [
        Form(f"{verb}({{0}} AS {b.sql})", (a,), b, exact=(a, b) in exact)
        for verb in ("CAST", "TRY_CAST")
        for a, b in pairs + _OPEN
    ]


@operator(
    "Cast",
    _casts(),
    limits="Exact among DATE and the timestamps in UTC, and among the numeric types and BOOLEAN, except that a finite "
    "float to DECIMAL goes through Java's `toString` "
    "and is an unknown function. So is any other cast, but for NULL, and a checked cast to INT or less of a "
    "long decimal within 0.000001 below an integer, which Spark may round up. "
    "A string that is no integer, float, BOOLEAN or DATE raises under ANSI, and is NULL otherwise.",
    fields=(*EVAL_MODE, "dataType", "timeZoneId"),
)
def cast(call: Call) -> Cell:
    value, target = call.strict()[0], call.type
    source = value.type
    if source.name == "void":
        return call.theory.null(target)
    if source.name == target.name == "string":
        return call.result(value.data)
    if source == target:
        return value
    if source.is_instant and target.is_instant:
        return _between_instants(call, value)
    if source.is_interval and target.is_duration and source.bits == target.bits:
        return call.result(value.data)
    if source == BOOLEAN and target.is_numeric:
        value = Cell(INT, value.null, ite(value.data, z3.BitVecVal(1, 32), z3.BitVecVal(0, 32)))
    if value.type.is_numeric and target == BOOLEAN:
        return call.result(no(z3.fpIsZero(value.data)) if source.is_floating else value.data != 0)
    if value.type.is_numeric and target.is_numeric:
        return _from_float(call, value) if source.is_floating else _from_digits(call, value)
    if source == BOOLEAN and target == STRING:
        return call.result(ite(value.data, *(call.theory.constant(word, STRING).data for word in ("true", "false"))))
    if source.name == "string" and (target.is_integral or target.is_floating or target in (BOOLEAN, DATE)):
        is_malformed = call.theory.flag((call.key, "malformed"), [value.data])
        return call.checked(call.unknown([value], total=True).data, is_malformed)
    return call.unknown([value], total=target == STRING and (source.is_numeric or source == DATE))


def _between_instants(call: Call, value: Cell) -> Cell:
    if not instants.is_in_utc(call.node, *call.node.args):
        return call.unknown([value], total=call.type == DATE)
    if call.type == DATE:
        return call.result(instants.day_of(call.theory, value.data))
    if value.type != DATE:
        return call.result(value.data)
    micros, overflows = instants.midnight(call.theory, value.data)
    if call.mode == "LEGACY":
        call.raises(overflows)
    return call.checked(micros, overflows, wraps=True)


def _from_digits(call: Call, value: Cell) -> Cell:
    """From an integer or a decimal."""
    target, scale = call.type, value.type.scale
    if target.name == "decimal":
        return decimals.fitted(call, value.data, scale, largest=-value.type.bounds[0])
    if target.is_floating:
        sort, digits = sort_of(target), value.data
        while z3.is_app_of(digits, z3.Z3_OP_SIGN_EXT):  # z3 takes minutes to see that a wider integer rounds alike.
            digits = digits.arg(0)
        return call.result(call.theory.costly(("float", scale), lambda d: _float(d, scale, sort), digits, sort=sort))
    whole = decimals.rescaled(call.theory, value.data, -scale, "DOWN")
    if value.number is not None and target.bits >= value.type.bits:
        return call.result(resized(whole, target.bits), number=value.number)
    rounds = (
        _may_round_up(call, value, whole)
        if call.mode != "LEGACY" and _goes_through_double(value.type, target)
        else FALSE
    )
    cut = call.checked(resized(whole, target.bits), all_of(no(rounds), no(within(whole, target.bounds))), wraps=True)
    return choose(rounds, call.unknown([value], when=rounds), cut)


def _may_round_up(call: Call, value: Cell, whole: Term) -> Term:
    step = 10 ** (value.type.scale - _SAFE_PLACES)
    wide = resized(value.data, value.type.bits + 1)
    nudged = decimals.rescaled(call.theory, ite(wide < 0, wide - step, wide + step), -value.type.scale, "DOWN")
    return nudged != resized(whole, nudged.size())


def _float(digits: Term, scale: int, sort: Term) -> Term:
    if scale == 0:
        return z3.fpSignedToFP(NEAREST, digits, sort)
    parts = (digits, z3.BitVecVal(10**scale, 130))
    return z3.fpFPToFP(NEAREST, z3.fpDiv(NEAREST, *(z3.fpSignedToFP(NEAREST, p, _WIDE_FLOAT) for p in parts)), sort)


def _from_float(call: Call, value: Cell) -> Cell:
    target = call.type
    if target.is_floating:
        return call.result(z3.fpFPToFP(NEAREST, value.data, sort_of(target)))
    if target.name == "decimal":
        return call.unknown([value])
    # TINYINT and SMALLINT go through INT.
    bits = max(target.bits, 32)
    whole = call.theory.costly("truncate", lambda x: saturated(x, bits), value.data, sort=z3.BitVecSort(bits))
    fits = all_of(_in_range(value, bits), within(whole, target.bounds))
    return call.checked(resized(whole, target.bits), no(fits), wraps=True)


def _in_range(value: Cell, bits: int) -> Term:
    """Spark compares as DOUBLE, where the greatest BIGINT has become 2^63."""
    double = value.data if value.type == DOUBLE else z3.fpFPToFP(NEAREST, value.data, z3.Float64())
    limit = float(1 << bits - 1)
    if bits == 64:
        return all_of(double >= float_constant(-limit, z3.Float64()), double <= float_constant(limit, z3.Float64()))
    return all_of(double > float_constant(-limit - 1, z3.Float64()), double < float_constant(limit, z3.Float64()))
