"""Aggregate functions, over a group or a window's frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import z3

from verifier.ir.trees import Expr, column, expr
from verifier.ir.types import BIGINT, DOUBLE, DataType
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome, choose
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, ite, no, resized, same, within
from verifier.smt.encode.operators import decimals, floats
from verifier.smt.encode.order import equal, is_identity, less, not_distinct
from verifier.smt.encode.rows import Row
from verifier.smt.encode.theory import Theory, float_constant
from verifier.smt.prove.bounded.counting import WIDTH, added, as_cell, count, number, picked
from verifier.smt.prove.bounded.operators.sorting import Order
from verifier.smt.prove.bounded.run import Run
from verifier.smt.prove.bounded.side import whole_number

SUM_ORDER = "the order of its terms changes no sum"
PICK = "it makes no difference which of several equal values is shown"

_READ_EVERY_VALUE = ("Count", "Min", "Max", "Sum", "Average")
"""Others may skip an argument, as `first` does once it has a value."""

Members = Sequence[Term]
"""For each row, whether it counts."""


class Aggregate:
    """One call on the rows of one node. Its arguments are evaluated on every row that its FILTER keeps.

    With DISTINCT, Spark evaluates them before the FILTER.
    """

    def __init__(self, run: Run, call: Expr, rows: Sequence[Row], order: Order) -> None:
        wrapped = call.op == "AggregateExpression"
        if wrapped and call.fields["mode"] != "Complete":
            raise NotModelledError("a partial aggregate")
        self.function = call.args[0] if wrapped else call
        self.side, self.theory, self.order = run.side, run.theory, order
        self._distinct = call.fields.get("isDistinct") == "true"
        tests = [run.test(call.args[1] if wrapped and call.args[1:] else None, row) for row in rows]
        self._kept = [kept for kept, _ in tests]
        counted = [row.only_if(*test) for row, test in zip(rows, tests, strict=True)]
        evaluated_on = rows if self._distinct else counted
        self.inputs = [[run.value(arg, row) for arg in self.function.args] for row in evaluated_on]
        is_eager = self.function.op in _READ_EVERY_VALUE
        self._faults = [
            any_of(row.doubt, *(cell.fault for cell in cells if is_eager))
            for row, cells in zip(counted, self.inputs, strict=True)
        ]

    @cached_property
    def values(self) -> list[Cell]:
        return [cells[0] for cells in self.inputs]

    @cached_property
    def _alike(self) -> list[list[Term]]:
        return [
            [same_keys(self.theory, cells, other) for other in self.inputs[:i]] for i, cells in enumerate(self.inputs)
        ]

    def over(self, members: Members) -> Outcome:
        members = [all_of(member, kept) for member, kept in zip(members, self._kept, strict=True)]
        fault = any_of(*map(all_of, members, self._faults))
        if self._distinct:
            repeats = [any_of(*map(all_of, members, alike)) for alike in self._alike]
            members = [all_of(member, no(repeat)) for member, repeat in zip(members, repeats, strict=True)]
            if self.function.op != "Count" and not all(is_identity(arg.type) for arg in self.function.args):
                self.side.assume(PICK, any_of(*repeats))
        call = Call(self.function, self.theory, Evaluator(self.theory, {}), ())
        call.errors.append(fault)
        cell = FUNCTIONS[self.function.op](self, call, members) if self.function.op in FUNCTIONS else None
        return call.outcome(cell or _unknown(self, call, members))

    def filled(self, members: Members) -> list[Term]:
        """The members whose first argument is not NULL."""
        return [all_of(member, no(value.null)) for member, value in zip(members, self.values, strict=True)]


def same_keys(theory: Theory, one: Sequence[Cell], other: Sequence[Cell]) -> Term:
    return all_of(*(not_distinct(theory, a, b) for a, b in zip(one, other, strict=True)))


def quotient(theory: Theory, dividend: Cell, divisor: Cell) -> Cell:
    """As SQL's `/` has it, so that a query that spells it out gets the same terms."""
    return _applied(theory, "Divide", DOUBLE, _double(theory, dividend), _double(theory, divisor))


def _double(theory: Theory, cell: Cell) -> Cell:
    return _applied(theory, "Cast", DOUBLE, cell)


def _applied(theory: Theory, op: str, type: DataType, *cells: Cell) -> Cell:
    args = [column(str(i), cell.type) for i, cell in enumerate(cells)]
    return Evaluator(theory, {str(i): cell.with_fault(FALSE) for i, cell in enumerate(cells)})(
        expr(op, type, args)
    ).cell


def _count(of: Aggregate, call: Call, members: Members) -> Cell:
    rows = zip(members, of.inputs, strict=True)
    return as_cell(count(all_of(member, *(no(cell.null) for cell in cells)) for member, cells in rows), BIGINT)


def _extreme(of: Aggregate, call: Call, members: Members) -> Cell:
    best, ties = of.theory.null(call.type), []
    for member, value in zip(of.filled(members), of.values, strict=True):
        beats = less(of.theory, *((best, value) if call.node.op == "Max" else (value, best)))
        if not is_identity(call.type):
            ties.append(all_of(member, no(best.null), equal(of.theory, best, value), no(best.identical(value))))
        best = choose(all_of(member, any_of(best.null, beats)), value, best)
    if ties:
        of.side.assume(PICK, any_of(*ties))
    return best


def _total(of: Aggregate, members: Members, width: int) -> Term:
    zero = z3.BitVecVal(0, width)
    terms = [ite(member, resized(value.data, width), zero) for member, value in zip(members, of.values, strict=True)]
    return added(terms or [zero])


def _float_total(of: Aggregate, members: Members) -> Term:
    theory, values = of.theory, [_double(of.theory, value).data for value in of.values]
    of.side.assume(SUM_ORDER, count(members) > 2)
    total = float_constant(0.0, z3.Float64())
    if not theory.exact:
        theory.approximated = True
        return theory.apply("float sum", [_digest(theory, "term", members, [[v] for v in values])], z3.Float64())
    for member, value in zip(members, values, strict=True):
        total = ite(member, floats.arithmetic(theory, "Add", total, value), total)
    return total


def _digest(theory: Theory, key: object, members: Members, rows: Sequence[Sequence[Term]]) -> Term:
    """Any function of a bag is a function of such a sum."""
    zero = z3.RealVal(0)
    weights = (theory.apply(("weight", key), row, z3.RealSort()) for row in rows)
    return z3.Sum(zero, *(ite(member, weight, zero) for member, weight in zip(members, weights, strict=True)))


def _checked_total(of: Aggregate, members: Members, bounds: tuple[int, int]) -> Term:
    """Wide enough not to wrap. A part of it may overflow where the whole does not, which is left open."""
    width = of.function.args[0].type.bits + WIDTH
    signs = [
        [all_of(m, (v.data < 0) == below) for m, v in zip(members, of.values, strict=True)] for below in (True, False)
    ]
    if any(abs(limit) * len(members) > bounds[1] for limit in of.function.args[0].type.bounds):
        parts = any_of(*(no(within(_total(of, part, width), bounds)) for part in signs))
        of.side.assume(SUM_ORDER, all_of(parts, *(any_of(*part) for part in signs)))
    return _total(of, members, width)


def _sum(of: Aggregate, call: Call, members: Members) -> Cell | None:
    if not call.type.is_numeric:
        return None
    members = of.filled(members)
    call.reached = any_of(*members)
    if call.type.is_floating:
        return call.result(_float_total(of, members))
    if call.type.name == "decimal":
        return decimals.fitted(call, _checked_total(of, members, call.type.bounds), call.type.scale)
    safe = call.mode == "LEGACY" or of.function.args[0].type != BIGINT
    overflows = FALSE if safe else no(within(_checked_total(of, members, BIGINT.bounds), BIGINT.bounds))
    return call.checked(_total(of, members, BIGINT.bits), overflows, wraps=True)


def _average(of: Aggregate, call: Call, members: Members) -> Cell | None:
    source = of.function.args[0].type
    if not source.is_numeric:
        return None
    members = of.filled(members)
    size = as_cell(count(members), BIGINT)
    if source.name == "decimal":
        call.reached = any_of(*members)
        total = _checked_total(of, members, (1 - 10**38, 10**38 - 1))
        return call.unknown([Cell(source, FALSE, total), size])
    # Spark adds in DOUBLE, which holds sums of the narrower integers exactly.
    narrow = source.is_integral and source != BIGINT
    total = _total(of, members, BIGINT.bits) if narrow else _float_total(of, members)
    return quotient(of.theory, Cell(BIGINT if narrow else DOUBLE, FALSE, total), size)


def _nth(of: Aggregate, call: Call, members: Members) -> Cell:
    node = call.node
    members = of.filled(members) if node.fields["ignoreNulls"] == "true" else members
    wanted = count(members) - 1 if node.op == "Last" else number(whole_number(node.args[1]) - 1 if node.args[1:] else 0)
    options = [
        (all_of(member, same(of.order.position(i, members), wanted)), value)
        for i, (member, value) in enumerate(zip(members, of.values, strict=True))
        if member is not FALSE
    ]
    call.errors += [all_of(is_wanted, value.fault) for is_wanted, value in options]
    return picked(options, of.theory.null(call.type))


def _unknown(of: Aggregate, call: Call, members: Members) -> Cell:
    """Some function of the sequence of its arguments."""
    rows = [
        [of.order.position(i, members), *(term for cell in cells for term in cell.canonical())]
        for i, cells in enumerate(of.inputs)
    ]
    return call.unknown([Cell(call.type, FALSE, _digest(of.theory, call.key, members, rows))])


FUNCTIONS: dict[str, Callable[[Aggregate, Call, Members], Cell | None]] = {
    "Count": _count,
    "Min": _extreme,
    "Max": _extreme,
    "Sum": _sum,
    "Average": _average,
    "First": _nth,
    "Last": _nth,
    "NthValue": _nth,
}
