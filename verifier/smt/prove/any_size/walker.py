"""The state of building one row of a plan. `operators/` says what each node does with it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import z3

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import Cell, NotModelledError, choose, filler
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite, same
from verifier.smt.encode.rows import Row, Rows
from verifier.smt.prove.any_size.bags import Bag, Member, World, terms_of
from verifier.smt.prove.any_size.binding import Binding

Cells = Mapping[str, Cell]
NO_ROW = Row(frozenset(), TRUE, {})


class Walker(Rows):
    """`outer` has the columns of the enclosing rows, by id."""

    def __init__(self, world: World, side: Plan, binding: Binding, outer: Cells) -> None:
        super().__init__(world.theory)
        self.world, self.side, self.binding, self.outer = world, side, binding, outer
        self.errors = binding.errors

    def member(self, plan: Plan) -> Member:
        raise NotImplementedError

    def within(self, binding: Binding, outer: Cells | None = None) -> Walker:
        return type(self)(self.world, self.side, binding, self.outer if outer is None else outer)

    def value(self, e: Expr, row: Row) -> Cell:
        return self.record(self.evaluator(row)(e), row)

    def outer_cells(self, columns: Iterable[Expr], row: Row = NO_ROW) -> dict[str, Cell]:
        """Those of `row`, or else of the rows around it. A step in a subquery has none: then any value will do."""
        known = {**self.outer, **row.cells}
        return {c.id: known.get(c.id) or self.theory.unknown(("outer", c.id), [], c.type) for c in columns}

    def bag(self, node: Plan, role: Hashable, inputs: Iterable[Cell], build: Callable[[Walker], Member]) -> Bag:
        """Its rows depend only on the node, the `inputs` and the enclosing rows."""
        outer = self.outer_cells(node.outer_columns)
        name, terms = (self.world.shapes.of(node), role), terms_of([*outer.values(), *inputs])
        return self.named_bag(name, terms, lambda binding: build(self.within(binding, outer)))

    def named_bag(self, name: Hashable, inputs: Sequence[Term], build: Callable[[Binding], Member]) -> Bag:
        bag = self.world.bag(name, inputs, build, self.binding)
        bag.sides.add(self.side)
        return bag

    def search(self, bag: Bag) -> Bag:
        """Offers the bag's witness to whatever is matched with this row."""
        self.binding.searched.append(bag)
        return bag

    def reach(self, bag: Bag, when: Term | None) -> None:
        """Its errors count where it is reached, or anywhere if `when` is None."""
        if self.binding.tracks_errors:
            start = len(self.errors)
            bag.build(self.binding)
            raises = any_of(*self.errors[start:])
            del self.errors[start:]
            (self.binding.up_front if when is None else self.errors).append(
                all_of(TRUE if when is None else when, raises)
            )

    def one_of(self, branches: Sequence[Callable[[], Member]], columns: Sequence[Expr]) -> Member:
        """A row of their UNION ALL. Each `shows` its values for the columns."""
        number, members = self.binding.branch(len(branches)), []
        for i, branch in enumerate(branches):
            with self.binding.only_if(TRUE if number is None else same(number, z3.IntVal(i))):
                members.append(branch())
        if any([cell.type for cell in member.shown] != [column.type for column in columns] for member in members):
            raise NotModelledError("the sides of a UNION have different types")
        if number is None:
            number = z3.IntVal(len(members) - 1)
            for i in reversed(range(len(members) - 1)):
                number = ite(members[i].row.present, z3.IntVal(i), number)
        taken = [same(number, z3.IntVal(i)) for i in range(len(members))]
        self.binding.conditions += taken
        cells = list(members[-1].shown)
        for flag, member in zip(taken[-2::-1], members[-2::-1], strict=True):
            cells = list(map(partial(either, flag), member.shown, cells))
        pairs = list(zip(taken, members, strict=True))
        present = any_of(*(all_of(flag, member.row.present) for flag, member in pairs))
        doubt = any_of(*(all_of(flag, member.row.doubt) for flag, member in pairs))
        identity = (number, *(term for flag, member in pairs for term in masked(flag, member.identity)))
        return Member(
            Row(frozenset(), present, {c.id: cell for c, cell in zip(columns, cells, strict=True)}, doubt), identity
        )


def showing(member: Member, plan: Plan) -> Member:
    return replace(member, shown=tuple(member.row.values(plan)))


def either(test: Term, yes: Cell, otherwise: Cell) -> Cell:
    has_fault = yes.fault is not FALSE or otherwise.fault is not FALSE
    return choose(test, yes, otherwise).with_fault(ite(test, yes.fault, otherwise.fault) if has_fault else FALSE)


def masked(is_used: Term, identity: Iterable[Term]) -> list[Term]:
    return [ite(is_used, term, filler(term.sort())) for term in identity]


def outcome_of(cell: Cell) -> tuple[Term, ...]:
    """Terms that are the same just for identical values, or two errors."""
    return cell.fault, *cell.unless(cell.fault).canonical()
