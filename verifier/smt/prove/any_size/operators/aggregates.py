"""Aggregate functions over a bag, for those whose result does not follow the order of its rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

import z3

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import BIGINT, DataType
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, ite, no, resized, same, within
from verifier.smt.encode.order import is_identity, less
from verifier.smt.encode.rows import Row, named
from verifier.smt.prove.any_size.bags import Bag, Member
from verifier.smt.prove.any_size.binding import Binding
from verifier.smt.prove.any_size.walker import Walker, masked, outcome_of
from verifier.smt.prove.bounded.operators.aggregates import PICK, SUM_ORDER

FEW_ROWS = "no sum has over four billion terms"
_MOST_TERMS = 2**32 - 1
_WIDTH = 192
"""Holds the sum of 2^63 of the largest decimals."""
_AMOUNT = DataType("amount")
_MOMENTS = (
    "StddevSamp",
    "StddevPop",
    "VarianceSamp",
    "VariancePop",
    "Skewness",
    "Kurtosis",
    "CovSample",
    "CovPopulation",
)
_ORDER_FREE = ("Count", "Sum", "Average", "Min", "Max", "BitAndAgg", "BitOrAgg", "BitXorAgg", *_MOMENTS)
"""Each also passes over a row with a NULL argument."""


def is_order_free(call: Expr) -> bool:
    function = call.args[0]
    is_plain = call.fields.get("isDistinct") != "true" or all(is_identity(arg.type) for arg in function.args)
    return call.fields["mode"] == "Complete" and function.op in _ORDER_FREE and is_plain


def inputs_of(walker: Walker, call: Expr, row: Row) -> tuple[Row, tuple[Cell, ...]]:
    """The row, if FILTER keeps it, and the arguments."""
    kept = row.only_if(*walker.test(call.args[1] if call.args[1:] else None, row))
    return kept, tuple(walker.value(arg, kept) for arg in call.args[0].args)


def input_row(node: Plan, member: Member) -> Row:
    """With the ids that this node reads its input by."""
    return member.row.with_cells(named(node.children[0], member.shown))


def aggregated(walker: Walker, node: Plan, call: Expr, group: Bag) -> Outcome:
    function, binding, shape = call.args[0], walker.binding, walker.world.shapes.of_expression(node, call)

    def evaluated(member: Member, own: Binding) -> Member:
        row, cells = inputs_of(walker.within(own), call, input_row(node, member))
        return Member(row, member.identity, cells)

    def counted(member: Member, own: Binding) -> Member:
        member = evaluated(member, own)
        member = member.only_if(all_of(*(no(cell.null) for cell in member.shown)))
        if call.fields.get("isDistinct") == "true" or function.op in ("Min", "Max"):
            member = replace(member, identity=tuple(term for cell in member.shown for term in outcome_of(cell)))
        return replace(
            member, row=replace(member.row, doubt=FALSE), shown=tuple(c.with_fault(FALSE) for c in member.shown)
        )

    def faulty(member: Member, own: Binding) -> Member:
        member = evaluated(member, own)
        return member.only_if(any_of(member.row.doubt, *(cell.fault for cell in member.shown)))

    def derived(role: str, change: Callable[[Member, Binding], Member]) -> Bag:
        bag = group.derived((shape, role), change, binding)
        bag.traits = walker.world.uses.of_call(call) | group.traits | {role}
        return bag

    general = evaluated(group.witness, Binding())
    has_distinct = any(e.fields.get("isDistinct") == "true" for root in node.expressions for e in root.walk())
    if has_distinct and call.args[1:] and any(cell.fault is not FALSE for cell in general.shown):
        raise NotModelledError("beside DISTINCT, Spark may evaluate an argument on rows that its FILTER drops")
    scalar = Call(function, walker.theory, Evaluator(walker.theory, {}), ())
    if general.row.doubt is not FALSE or any(cell.fault is not FALSE for cell in general.shown):
        scalar.errors.append(derived("faulty", faulty).exists)
    values = derived("values", counted)
    if any(e.type.name == "boolean" for e in call.walk()):
        walker.search(values)  # A condition on the result may imply that such a row is there.
    if function.op == "Count":
        return scalar.outcome(Cell(BIGINT, FALSE, size(values, binding)))
    if function.op == "Sum" and function.type.is_numeric and not function.type.is_floating:
        is_distinct = call.fields.get("isDistinct") == "true"
        return scalar.outcome(_sum(scalar, values, binding, general.shown[0], splits=not is_distinct))
    if function.op in ("Min", "Max") and is_identity(function.type):
        return scalar.outcome(_extreme(scalar, values))
    return scalar.outcome(_of_the_bag(scalar, values))


def cell_of(bag: Bag, question: Hashable, type: DataType, null: Term) -> Cell:
    """Any value of the type."""
    theory = bag.world.theory
    known = theory.unknown((bag.name, question, "typed"), bag.inputs, type, nullable=False)
    named = bag.answer(question, known.data.sort())
    theory.require(same(named, known.data))
    return Cell(type, any_of(null, known.null), named)


def _amount(data: Term) -> tuple[Cell]:
    return (Cell(_AMOUNT, FALSE, resized(data, _WIDTH)),)


def _add_up(bag: Bag, magnitude: int) -> Term:
    if bag.total is None:
        bag.total, bag.magnitude = bag.answer("total", z3.BitVecSort(_WIDTH)), magnitude
        bag.summary = "total", [bag.total]
        bag.world.theory.require(any_of(bag.exists, bag.total == 0))
    return bag.total


def size(bag: Bag, user: Binding) -> Term:
    """As a BIGINT."""
    one = _amount(z3.BitVecVal(1, _WIDTH))
    ones = bag.derived("ones", lambda member, _: Member(replace(member.row, doubt=FALSE), member.identity, one), user)
    total = _add_up(ones, 1)
    bag.world.theory.require(all_of(within(total, (0, BIGINT.bounds[1])), implies(ones.exists, total > 0)))
    return bag.world.note_total(resized(total, BIGINT.bits), ones)


def has_several(bag: Bag, user: Binding) -> Term:
    return size(bag, user) > 1 if bag.witness.identity else FALSE


def _cases(data: Term, holds: Term = TRUE) -> Iterator[tuple[Term, Term]]:
    """The integers that it may be, each with where it is."""
    if z3.is_app_of(data, z3.Z3_OP_SIGN_EXT):
        yield from _cases(data.arg(0), holds)
    elif z3.is_app_of(data, z3.Z3_OP_ITE):
        yield from _cases(data.arg(1), all_of(holds, data.arg(0)))
        yield from _cases(data.arg(2), all_of(holds, no(data.arg(0))))
    else:
        yield holds, data


def as_plain_number(key: Cell) -> Cell:
    """A total that rows are grouped by is that of many bags, so a sum of it is not the sum of any one's terms."""
    return replace(key, data=key.data + 0) if z3.is_bv(key.data) and not z3.is_bv_value(key.data) else key


def _terms(member: Member, binding: Binding, totals: Callable[[Term], Bag | None]) -> Member:
    """A sum of sums is the sum of all their terms."""
    data, identity, is_term = member.shown[0].data, list(member.identity), TRUE
    amount = resized(data, _WIDTH)
    for holds, inner in ((holds, bag) for holds, case in _cases(data) if (bag := totals(case))):
        with binding.only_if(holds):
            term = inner.build(binding)
        amount, is_term = ite(holds, resized(term.shown[0].data, _WIDTH), amount), ite(holds, term.row.present, is_term)
        identity += masked(holds, term.identity)
    return Member(member.row.only_if(is_term), tuple(identity), _amount(amount))


def _sum(call: Call, values: Bag, user: Binding, argument: Cell, *, splits: bool) -> Cell:
    world, type = values.world, call.type

    def total_in(case: Term) -> Bag | None:
        return world.total_in(case) if splits else None

    def magnitude(case: Term) -> int:
        inner = total_in(case)
        return (
            inner.magnitude
            if inner
            else abs(case.as_signed_long())
            if z3.is_bv_value(case)
            else -argument.type.bounds[0]
        )

    def filled_in(case: Term) -> Bag | None:
        return inner.filled if (inner := total_in(case)) else None

    def unless_zero(member: Member, binding: Binding) -> Member:
        term = _terms(member, binding, total_in)
        return term.only_if(term.shown[0].data != 0)

    terms = values.derived("terms", unless_zero, user)
    total = _add_up(terms, max(magnitude(case) for _, case in _cases(argument.data)))
    is_split = any(filled_in(case) for _, case in _cases(argument.data))
    terms.filled = values.derived("filled", lambda m, own: _terms(m, own, filled_in), user) if is_split else values
    call.reached, fits = terms.filled.exists, within(total, type.bounds)
    if terms.magnitude * _MOST_TERMS <= type.bounds[1]:
        world.theory.assumptions.add(FEW_ROWS)
        world.theory.require(within(total, (-terms.magnitude * _MOST_TERMS, terms.magnitude * _MOST_TERMS)))
        return call.result(world.note_total(resized(total, type.bits), terms))
    world.theory.assumptions.add(SUM_ORDER)
    data = resized(total, type.bits)
    return call.checked(
        data if type.is_integral else ite(fits, data, z3.BitVecVal(0, type.bits)), no(fits), wraps=type.is_integral
    )


def _extreme(call: Call, values: Bag) -> Cell:
    best, is_max = cell_of(values, "best", call.type, no(values.exists)), call.node.op == "Max"
    values.summary = call.key, [best.data]
    values.of_witness = lambda member: member.shown[0].identical(replace(best, null=FALSE))
    values.of_each = lambda member: no(
        less(call.theory, *((best, member.shown[0]) if is_max else (member.shown[0], best)))
    )
    return best


def _of_the_bag(call: Call, values: Bag) -> Cell:
    """Some function of the bag of its arguments, and NULL for none."""
    op, source = call.node.op, call.node.args[0].type
    if op in ("Min", "Max"):
        call.theory.assumptions.add(PICK)
    elif op == "Average" and 0 < source.precision <= 38 - 10:
        call.theory.assumptions.add(FEW_ROWS)
    elif not op.startswith("Bit"):
        call.theory.assumptions.add(SUM_ORDER)
    can_fail = op in _MOMENTS or (op in ("Sum", "Average") and (source.precision > 38 - 10 or not source.is_numeric))
    null = values.answer("is null", z3.BoolSort()) if can_fail else FALSE
    error = values.answer("raises", z3.BoolSort()) if can_fail and op not in _MOMENTS else FALSE
    result = cell_of(values, "result", call.type, null)
    values.summary = call.key, [result.data, *(flag for flag in (null, error) if flag is not FALSE)]
    call.reached = values.exists
    call.raises(error)
    return result.unless(no(values.exists))
