"""Window functions and their frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from verifier.ir.trees import Expr, Plan, column
from verifier.ir.types import BIGINT, INT
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, NotModelledError, choose
from verifier.smt.encode.logic import TRUE, Term, all_of, any_of, ite, no, resized, same, within
from verifier.smt.encode.rows import Move, Row
from verifier.smt.prove.bounded.counting import as_cell, count, number, picked
from verifier.smt.prove.bounded.operators.aggregates import Aggregate, quotient
from verifier.smt.prove.bounded.operators.grouping import Groups
from verifier.smt.prove.bounded.operators.sorting import Order, sorted_by, unordered
from verifier.smt.prove.bounded.run import Run
from verifier.smt.prove.bounded.side import whole_number

NO_OVERFLOW = "no bound of a RANGE frame that both sides have overflows"
_RANKS = ("RowNumber", "Rank", "DenseRank", "PercentRank", "CumeDist", "NTile")
_UNBOUNDED = ("UnboundedPreceding", "UnboundedFollowing")


class _Partitions:
    def __init__(self, run: Run, plan: Plan) -> None:
        self.run = run
        self.rows = rows = sorted_by(run, plan.parts.get("orderSpec", ()), run.of(plan.children[0]))
        keys = [[run.value(key, row) for key in plan.parts.get("partitionSpec", ())] for row in rows]
        groups = Groups(run, rows, keys)
        self.members = [groups.members(i) for i in range(len(rows))]
        functions = [e.args[0].op for root in plan.expressions for e in root.walk() if e.op == "WindowExpression"]
        was_sorted = any(move.is_sort for row in rows for move in row.moves)
        self.order = Order(run.side, rows, as_they_arrive=was_sorted or not {*functions} <= {*_RANKS})
        self.keys = [(*key, *(part.cell for part in row.order)) for key, row in zip(keys, rows, strict=True)]
        unplaced = [any_of(row.doubt, *(c.fault for c in key)) for row, key in zip(rows, self.keys, strict=True)]
        self.faults = [any_of(*map(all_of, members, unplaced)) for members in self.members]
        """For each row: where a row stands in its partition cannot be told without raising."""

    @cached_property
    def positions(self) -> list[Term]:
        return [self.order.position(i, members) for i, members in enumerate(self.members)]

    @cached_property
    def first_of_peers(self) -> list[Term]:
        def tied(i: int, j: int) -> Term:
            return all_of(self.members[i][j], no(self.order.strictly(i, j)), no(self.order.strictly(j, i)))

        return [no(any_of(*(tied(i, j) for j in range(i)))) for i in range(len(self.rows))]

    def column(self, window: Expr) -> list[Cell]:
        function, frame = window.args[0], window.args[1].args[-1]
        cells = self._values(function, frame)
        return [cell.with_fault(any_of(cell.fault, fault)) for cell, fault in zip(cells, self.faults, strict=True)]

    def _values(self, function: Expr, frame: Expr) -> list[Cell]:
        if function.op in _BY_PLACE:
            return [_BY_PLACE[function.op](self, function, i) for i in range(len(self.rows))]
        if function.op not in ("AggregateExpression", "NthValue") or frame.op != "SpecifiedWindowFrame":
            raise NotModelledError(f"the window function {function.name}")
        aggregate = Aggregate(self.run, function, self.rows, self.order)
        return [self.run.record(aggregate.over(self._frame(frame, i)), row) for i, row in enumerate(self.rows)]

    def _frame(self, frame: Expr, i: int) -> list[Term]:
        def inside(j: int, bound: Expr, *, is_lower: bool) -> Term:
            if bound.op in _UNBOUNDED:
                return TRUE
            if frame.fields["frameType"] == "RowFrame":
                offset = number(0 if bound.op == "CurrentRow" else whole_number(bound))
                distance = self.positions[j] - self.positions[i]
                return distance >= offset if is_lower else distance <= offset
            if bound.op == "CurrentRow":
                return no(self.order.strictly(j, i) if is_lower else self.order.strictly(i, j))
            return self._in_range(i, j, whole_number(bound), is_lower=is_lower)

        lower, upper = frame.args
        return [
            all_of(member, inside(j, lower, is_lower=True), inside(j, upper, is_lower=False))
            for j, member in enumerate(self.members[i])
        ]

    def _in_range(self, i: int, j: int, offset: int, *, is_lower: bool) -> Term:
        [own], [other] = self.rows[i].order, self.rows[j].order
        type = own.cell.type
        if not type.is_integral:
            raise NotModelledError(f"a RANGE frame over {type.sql}")
        edge = resized(own.cell.data, 66) + (-offset if own.descending else offset)
        overflows = all_of(self.rows[i].present, no(own.cell.null), no(within(edge, type.bounds)))
        self.run.side.assume(NO_OVERFLOW, overflows)
        self.run.side.overflows[type, offset, own.descending, is_lower].append(overflows)
        value = resized(other.cell.data, 66)
        by_nulls = no(self.order.strictly(j, i) if is_lower else self.order.strictly(i, j))
        by_value = value >= edge if is_lower != own.descending else value <= edge
        return ite(any_of(own.cell.null, other.cell.null), by_nulls, by_value)


def _row_number(of: _Partitions, function: Expr, i: int) -> Cell:
    return as_cell(of.positions[i] + 1, INT)


def _rank(of: _Partitions, function: Expr, i: int) -> Cell:
    dense = function.op == "DenseRank"
    among = list(map(all_of, of.members[i], of.first_of_peers)) if dense else of.members[i]
    return as_cell(of.order.rank(i, among) + 1, INT)


def _percent_rank(of: _Partitions, function: Expr, i: int) -> Cell:
    theory, others = of.run.theory, count(of.members[i]) - 1
    share = quotient(theory, as_cell(of.order.rank(i, of.members[i]), BIGINT), as_cell(others, BIGINT))
    return choose(share.null, theory.constant(0.0, function.type), share)


def _cumulative(of: _Partitions, function: Expr, i: int) -> Cell:
    reached = count(all_of(member, no(of.order.strictly(i, j))) for j, member in enumerate(of.members[i]))
    return quotient(of.run.theory, as_cell(reached, BIGINT), as_cell(count(of.members[i]), BIGINT))


def _tile(of: _Partitions, function: Expr, i: int) -> Cell:
    places = [as_cell(of.positions[i], INT), as_cell(count(of.members[i]), INT)]
    call = Call(function, of.run.theory, of.run.evaluator(of.rows[i]), ())
    return call.unknown([*places, call.arg(0)], total=True)


def _shifted(of: _Partitions, function: Expr, i: int) -> Cell:
    value, offset, default = function.args
    if function.fields["ignoreNulls"] == "true":
        raise NotModelledError(f"{function.name} that ignores NULLs")
    distance = number(whole_number(offset) * (-1 if function.op == "Lag" else 1))
    hits = [all_of(member, same(of.positions[j] - of.positions[i], distance)) for j, member in enumerate(of.members[i])]
    values = [
        of.run.value(value, row.only_if(all_of(of.rows[i].present, hit)))
        for row, hit in zip(of.rows, hits, strict=True)
    ]
    absent = of.run.value(default, of.rows[i].only_if(no(any_of(*hits))))
    fault = any_of(
        all_of(no(any_of(*hits)), absent.fault), *(all_of(hit, v.fault) for hit, v in zip(hits, values, strict=True))
    )
    otherwise = absent if absent.type == function.type else of.run.theory.null(function.type)
    return picked(zip(hits, values, strict=True), otherwise).with_fault(fault)


_BY_PLACE: dict[str, Callable[[_Partitions, Expr, int], Cell]] = {
    "RowNumber": _row_number,
    "Rank": _rank,
    "DenseRank": _rank,
    "PercentRank": _percent_rank,
    "CumeDist": _cumulative,
    "NTile": _tile,
    "Lag": _shifted,
    "Lead": _shifted,
}


def window(run: Run, plan: Plan) -> list[Row]:
    partitions, columns = _Partitions(run, plan), {}

    def lift(e: Expr) -> Expr | None:
        if e.op != "WindowExpression":
            return None
        columns[f"window {e.serial}"] = partitions.column(e)
        return column("window", e.type, id=f"window {e.serial}")

    results: Sequence[Expr] = [e.replace(lift) for e in plan.parts.get("windowExpressions", ())]
    output = []
    for i, row in enumerate(partitions.rows):
        move = Move(("window", tuple((key.descending, key.nulls_first) for key in row.order)), partitions.keys[i])
        row = row.with_cells({**row.cells, **{id: cells[i] for id, cells in columns.items()}}).moved(move)
        output.append(row.with_cells({**row.cells, **run.project(results, row).cells}))
    return output


def group_limit(run: Run, plan: Plan) -> list[Row]:
    partitions, [function] = _Partitions(run, plan), plan.parts["rankLikeFunction"]
    limit = int(plan.fields["limit"])
    places = (_BY_PLACE[function.op](partitions, function, i) for i in range(len(partitions.rows)))
    rows = zip(partitions.rows, places, partitions.faults, strict=True)
    return unordered([row.only_if(any_of(fault, place.data <= limit), fault) for row, place, fault in rows])
