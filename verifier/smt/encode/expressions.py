"""Evaluates expression trees on one symbolic row."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from verifier.ir.trees import HOLE, Expr, column, expr
from verifier.smt.encode import operators  # noqa: F401 (importing it fills the table)
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, Count, NotModelledError, Outcome, add_uses
from verifier.smt.encode.fields import unknown_fields
from verifier.smt.encode.holes import outcome_of_hole
from verifier.smt.encode.logic import FALSE, TRUE, any_of, implies
from verifier.smt.encode.table import OPERATORS
from verifier.smt.encode.theory import Theory

_LETS = ("Let", "verifier.rules.LazyWith")
_REFS = ("LetRef", "verifier.rules.LazyRef")
# Most are hints to the optimizer. The prover does not take their word.
_TRANSPARENT = (
    "Alias",
    "UnaryPositive",
    "KnownNotNull",
    "KnownNullable",
    "KnownFloatingPointNormalized",
    "KnownNotContainsNull",
)
# Their value also depends on the rows before this one, or on something else that the tree does not show.
_NOT_FUNCTIONS = ("LambdaVariable", "NamedLambdaVariable", "BoundReference", "Grouping", "GroupingID")


class Evaluator:
    """`cells` has the row's columns by id, and `row` tells its evaluations from those on other rows."""

    def __init__(
        self,
        theory: Theory,
        cells: Mapping[str, Cell],
        row: Hashable = (),
        definitions: Mapping[Hashable, Outcome] | None = None,
    ) -> None:
        self.theory = theory
        self.cells = cells
        self.row = row
        self._definitions = definitions or {}
        self._known: dict[Expr, Outcome] = {}

    def __call__(self, node: Expr) -> Outcome:
        if node not in self._known:
            self._known[node] = self._evaluate(node)
        return self._known[node]

    def has_evaluated(self, node: Expr) -> bool:
        return node in self._known

    def evaluated(self) -> list[tuple[Expr, Cell]]:
        return [(node, outcome.cell) for node, outcome in self._known.items()]

    def _evaluate(self, node: Expr) -> Outcome:
        if node.fields.get("folded") == "error":
            return Outcome(self.theory.null(node.type), TRUE)
        if node.op == "Literal" or "folded" in node.fields:
            return Outcome(self.theory.constant(node.value, node.type))
        if node.is_column:
            return _read(self._column(node))
        if node.op == "Clock":
            clock = "clock", node.fields["source"], node.fields.get("context")
            return Outcome(self.theory.unknown(clock, [], node.type, nullable=False))
        if node.op == "OuterReference":
            return _read(self.outer(node.args[0]))
        if node.op in _TRANSPARENT and not unknown_fields(node):
            return self(node.args[0])
        if node.op == HOLE:
            return outcome_of_hole(Call(node, self.theory, self, self.row))
        if node.op in _LETS:
            return self._let(node)
        if node.op in _REFS:
            return self._reference(node)
        if not node.is_scalar or node.op in _NOT_FUNCTIONS:
            raise NotModelledError(f"{node.op} is not modelled here")
        if node.op in OPERATORS and not unknown_fields(node):
            call = Call(node, self.theory, self, self.row)
            if (cell := OPERATORS[node.op].encode(call)) is not None:
                return call.outcome(cell)
        return self.unknown(node)

    def _column(self, node: Expr) -> Cell:
        cell = self.cells.get(node.id)
        if cell is None or cell.type != node.type:
            raise NotModelledError(f"the plan reads a column {node.fields['name']} that its input does not have")
        return cell

    def outer(self, node: Expr) -> Cell:
        """A column of the enclosing query: any value, the same for every row."""
        return self.theory.unknown(("outer", node.id), [], node.type)

    def scoped(self, definitions: Mapping[Hashable, Outcome]) -> Evaluator:
        return Evaluator(self.theory, self.cells, self.row, definitions)

    def _let(self, node: Expr) -> Outcome:
        """A definition is evaluated once if any reference is reached, and otherwise not at all."""
        key = (_LETS.index(node.op), node.fields["id"])
        definition = self(node.args[0])
        body = self.scoped({**self._definitions, key: definition})(node.args[1])
        uses = dict(body.uses)
        add_uses(uses, definition.uses, uses.pop(key, Count()).once)
        return Outcome(body.cell, body.error, uses)

    def _reference(self, node: Expr) -> Outcome:
        key = (_REFS.index(node.op), node.fields["id"])
        if key not in self._definitions:
            raise NotModelledError("a reference to a `With` definition lies outside its scope")
        definition = self._definitions[key]
        return Outcome(definition.cell, definition.error, {key: Count(TRUE)})

    def unknown(self, node: Expr) -> Outcome:
        """An unknown function of its arguments' whole outcomes: it may swallow an error, or skip an argument."""
        node = _closed(node)
        theory, call = self.theory, Call(node, self.theory, self, self.row)
        name = node.name or node.op
        theory.uninterpreted.add(name)
        if node.op == "PythonUDF":
            # Spark calls it ahead of any `when` or AND that guards it.
            theory.assumptions.add(f"{node.fields['name']} does not raise on rows that its guards exclude")
        args = [self(arg) for arg in node.args]
        inputs = [term for arg in args for term in arg.canonical()]
        key: Hashable = call.key
        if place := node.fields.get("place"):
            key = (key, self.row)
            call.uses[place, self.row] = Count(TRUE)
        for i, arg in enumerate(args):
            add_uses(call.uses, arg.uses, theory.flag((key, "evaluates", i), inputs))
            if node.args[i].is_nondeterministic:
                theory.assumptions.add(f"{name} evaluates each argument at most once")
        cell = theory.unknown((key, "outcome"), inputs, node.type)
        error = theory.flag((key, "error"), inputs)
        if "nullIntolerant" in node.fields or node.op in theory.intolerant:
            some_null = any_of(*(any_of(arg.error, arg.cell.null) for arg in args))
            theory.trust(f"{name} is null-intolerant", implies(some_null, any_of(cell.null, error)))
        return Outcome(cell, error, call.uses)


def _read(cell: Cell) -> Outcome:
    return Outcome(cell.with_fault(FALSE), cell.fault)


def _closed(node: Expr) -> Expr:
    """Turns lambdas and subqueries into part of the function's identity, and what they read into arguments."""
    if node.plans and node.is_nondeterministic:
        raise NotModelledError("a subquery is nondeterministic")
    lambdas = [arg for arg in node.args if arg.op == "LambdaFunction"]
    if not lambdas:
        return node
    if any(e.is_nondeterministic or e.op in _REFS for body in lambdas for e in body.walk()):
        raise NotModelledError("a lambda holds a nondeterministic call or a `With`")
    read = dict.fromkeys(
        column(e.fields["name"], e.type, id=e.id) for body in lambdas for e in body.walk() if e.is_column
    )
    bodies = ",".join(f"{i}:{arg.serial}" for i, arg in enumerate(node.args) if arg in lambdas)
    fields = {name: value for name, value in node.fields.items() if name != "nullIntolerant"}
    args = [arg for arg in node.args if arg not in lambdas] + list(read)
    return expr(node.op, node.type, args, {**fields, "lambdas": bodies}, name=node.name)
