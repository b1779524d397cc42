"""Every form of every modelled operator against Spark's interpreter, on edge values, random ones and errors."""

from decimal import Decimal
from itertools import permutations, product
from math import prod
from random import Random

import pytest
import z3

from tests.releases import names_of
from verifier.campaign.options import MODES
from verifier.ir.case import Case, Column, Table
from verifier.ir.forms import Form
from verifier.ir.types import BOOLEAN, DATE, DECIMALS, INT, MICROS_A_DAY, decimal
from verifier.ir.values import scaled
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.logic import FALSE, all_of, any_of, no
from verifier.smt.encode.operators import FORMS, dates
from verifier.smt.encode.table import OPERATORS
from verifier.smt.encode.theory import Theory
from verifier.spark.executor import Executor
from verifier.spark.session import Execution, Setup
from verifier.strategies.edges import any_value, edge_values

RAISES = object()
MOST_COMBINATIONS = 1500
FEWER = 130
RANDOM_ROWS = 20


def inputs(form):
    """All combinations of edge values, or for wide operators as many of each argument's first ones as fit."""
    random = Random(form.template)
    edges = [(RAISES, *edge_values(type)) for type in form.args]
    # Nested and open forms go to the solver, which is slow.
    most = MOST_COMBINATIONS if len(form.args) <= 2 and form.exact and not any(t.parts for t in form.args) else FEWER
    width = next(width for width in range(60, 0, -1) if prod(len(e[:width]) for e in edges) <= most)
    rows = list(product(*(e[:width] for e in edges)))
    if any(len(e) > width for e in edges):
        rows += [tuple(random.choice(e) for e in edges) for _ in range(most // 2)]
    return rows + [tuple(any_value(type, random) for type in form.args) for _ in range(RANDOM_ROWS if form.args else 0)]


def case_of(form, mode):
    columns = [c for i, t in enumerate(form.args) for c in (Column(f"c{i}", t), Column(f"e{i}", BOOLEAN, False))]
    operands = [f"IF(e{i}, raise_error('operand'), c{i})" for i in range(len(form.args))]
    return Case(f"SELECT {form.sql(*operands)} FROM t", (Table("t", (*columns, Column("z", BOOLEAN))),), mode)


def stored(row):
    return (*(cell for value in row for cell in ((None, True) if value is RAISES else (value, False))), None)


class Model:
    """The encoding of one expression, to be asked about many rows."""

    def __init__(self, tree, columns):
        self.tree, self.columns = tree, columns
        self.theory = Theory(exact=True)
        self.cells = {c.id: self.theory.unknown(c.id, [], c.type) for c in columns}
        self.outcome = Evaluator(self.theory, self.cells)(tree)
        self.observed = self.theory.unknown("observed", [], tree.type)
        self.gives = all_of(no(self.outcome.error), self.outcome.cell.identical(self.observed))
        self.constants = {}

    def constant(self, value, type):
        key = repr(value), type
        if key not in self.constants:
            cell = Theory(exact=True).constant(value, type)
            self.constants[key] = cell.null, cell.data
        return self.constants[key]

    def evaluates_to(self, row, outcome):
        """The quick way: put the values in and simplify."""
        pairs = [
            *zip(self.cells.values(), row, strict=True),
            *([] if outcome.error else [(self.observed, outcome.rows[0][0])]),
        ]
        if any(cell.type.parts for cell, _ in pairs):
            return False
        terms = [
            pair
            for cell, value in pairs
            if cell.type.name != "void"
            for pair in zip((cell.null, cell.data), self.constant(value, cell.type), strict=True)
        ]
        return z3.is_true(z3.simplify(z3.substitute(self.outcome.error if outcome.error else self.gives, *terms)))

    def verdict(self, row, outcome, exact):
        """`forced` if the model gives just Spark's outcome, `allowed` if it is one of several, else `excluded`."""
        if self.evaluates_to(row, outcome):
            return "forced"
        # z3 finds no model for two maps of strings. Building a map only moves them, so points in an order will do.
        theory = Theory(exact=self.tree.type.name != "map")
        cells = {c.id: theory.constant(value, c.type) for c, value in zip(self.columns, row, strict=True)}
        model = Evaluator(theory, cells)(self.tree)
        agrees = (
            model.error if outcome.error else all_of(no(model.error), identical(theory, model.cell, outcome.rows[0][0]))
        )
        if not is_possible(*theory.facts, agrees):
            return "excluded"
        return "forced" if exact and not is_possible(*theory.facts, no(agrees)) else "allowed"

    def roughly_allows(self, row, outcome):
        """The rough theory's facts are about variables, so the row's values are put in as a condition."""
        theory = Theory(exact=False)
        cells = {c.id: theory.unknown(c.id, [], c.type) for c in self.columns}
        given = [identical(theory, cell, value) for cell, value in zip(cells.values(), row, strict=True)]
        model = Evaluator(theory, cells)(self.tree)
        agrees = (
            model.error if outcome.error else all_of(no(model.error), identical(theory, model.cell, outcome.rows[0][0]))
        )
        return is_possible(*theory.facts, *given, agrees)


def is_possible(*terms):
    """On strings z3 now and then loses its way, depending on what it has solved before. A new context mends that."""
    problem = z3.simplify(all_of(*terms))
    if z3.is_true(problem) or z3.is_false(problem):
        return z3.is_true(problem)
    for attempt in range(4):
        context = z3.Context() if attempt else problem.ctx
        solver = z3.SimpleSolver(ctx=context)
        solver.set(rlimit=100_000 << attempt, timeout=2000 << attempt, random_seed=attempt)
        solver.add(problem.translate(context) if attempt else problem)
        if (result := solver.check()) != z3.unknown:
            return result == z3.sat
    raise AssertionError(f"z3 cannot decide {problem}")


def identical(theory, cell, value):
    # The bridge sorts the entries of a map.
    values = permutations(value) if cell.type.name == "map" and value else [value]
    return any_of(*(cell.identical(theory.constant(v, cell.type)) for v in values))


def crashes_spark(spark, form, row):
    """Spark 3.5 reads outside the array for this index, and the JVM dies."""
    return spark.installation.release < (4, 0) and form.op == "ElementAt" and row[1] == INT.bounds[0]


def disagreements(spark, form, change=lambda tree: tree, rows=None, *, rough=False):
    rows, seen = [row for row in rows or inputs(form) if not crashes_spark(spark, form, row)], set()
    for mode in MODES["both"]:
        case = case_of(form, mode)
        with spark.scope() as scope:
            optimize = form.op == "InSet"
            spark.plan(f"{scope}/q", case, Setup(), optimize=optimize).wait()
            [plan] = spark.trees(f"{scope}/q")
            tree = plan.expressions[0]
            if tree.type != form.result and spark.installation.release >= (4, 0):
                yield f"{case.query} is {tree.type.sql}, not {form.result.sql}"
            [run] = spark.run(case, [Execution(f"{scope}/q")], [{"t": (stored(row),)} for row in rows]).value
        table = next(node for node in plan.walk() if node.op == "Slot")
        model = Model(change(tree), table.output)
        shape = [(node.op, [v for k, v in node.fields.items() if k not in ("id", "name")]) for node in tree.walk()]
        for row, outcome in zip(rows, run.outcomes, strict=True):
            # Most operators are the same in both modes.
            key = repr((shape, row, outcome.result))
            if key not in seen:
                seen.add(key)
                verdict = model.verdict(stored(row), outcome, form.exact)
                if rough and not model.roughly_allows(stored(row), outcome):
                    verdict = "excluded"
                if verdict == "excluded" or (verdict == "allowed" and form.exact):
                    shown = ["<raises>" if value is RAISES else value for value in row]
                    gave = outcome.error.name if outcome.error else outcome.rows
                    yield f"{verdict}: {form.template} on {[t.sql for t in form.args]} {shown} {mode}: {gave}"


@pytest.mark.slow
@pytest.mark.parametrize("op", OPERATORS)
def test_operator_means_what_spark_does(spark, op):
    forms = [form for form in OPERATORS[op].forms if form.since <= spark.installation.release]
    problems = [problem for form in forms for _, problem in zip(range(3), disagreements(spark, form), strict=False)]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("op", OPERATORS)
def test_operator_is_reached_by_its_forms(spark, op):
    form = OPERATORS[op].forms[0]
    with spark.scope() as scope:
        spark.plan(f"{scope}/q", case_of(form, MODES["on"][0]), Setup(), optimize=op == "InSet").wait()
        assert names_of(op) & {node.op for node in spark.trees(f"{scope}/q")[0].nodes()}


def test_a_long_product_is_rounded_as_this_release_rounds_it(spark):
    """Its fraction is .00100046, which Spark 3.5.0 rounds to seven places and then to six."""
    form = next(form for form in OPERATORS["Multiply"].forms if form.args == (DECIMALS[1],) * 2)
    row = Decimal("1000000000000000.000000000000000001"), Decimal("1000460000000000.000000000000000000")
    assert list(disagreements(spark, form, rows=[row, (-row[1], row[0])])) == []


def calendar_ends(type):
    low, high = type.bounds
    if type == DATE:
        last_midnight = 2**63 // MICROS_A_DAY
        return low, high, last_midnight, last_midnight + 1, -last_midnight - 1, -719_529, -25_509, 11_016
    return (low, low + MICROS_A_DAY, high, -1, 11_016 * MICROS_A_DAY) if type.is_instant else (low, high, -1, 12)


@pytest.mark.slow
def test_the_calendar_holds_at_the_ends_of_its_range_in_both_theories(spark):
    ops = {op for op, entry in OPERATORS.items() if entry.encode.__module__ == dates.__name__}
    casts = [f for f in OPERATORS["Cast"].forms if f.args[0].is_instant and f.result.is_instant]
    for form in (*(form for form in FORMS if form.op in ops), *casts):
        rows = list(product(*map(calendar_ends, form.args)))
        rows += [(DATE.bounds[0] + days,) for days in range(1, 14) if "WEEK" in form.template]
        assert list(disagreements(spark, form, rows=rows, rough=True)) == []


@pytest.mark.parametrize(
    ("template", "types", "result", "can_fail"),
    [
        ("{0} * (1 - {1})", [(12, 2), (12, 2)], (26, 4), False),
        ("{0} + {1}", [(37, 0), (5, 0)], (38, 0), False),
        ("{0} + {1}", [(38, 0), (5, 0)], (38, 0), True),
        ("{0} / 0.001", [(5, 2)], (12, 6), False),
        ("{0} / 0.001", [(38, 6)], (38, 6), True),
        ("CAST({0} AS DECIMAL(5, 1))", [(5, 2)], (5, 1), False),
        ("CAST({0} AS DECIMAL(4, 1))", [(5, 2)], (4, 1), True),
    ],
)
def test_a_decimal_fails_only_where_its_type_is_too_narrow(spark, template, types, result, can_fail):
    form = Form(template, tuple(decimal(*type) for type in types), decimal(*result), exact="/" not in template)
    ends = [[scaled(bound, type) for bound in type.bounds] for type in form.args]
    assert list(disagreements(spark, form, rows=list(product(*ends)), rough=True)) == []
    table = Table("t", tuple(Column(f"c{i}", type) for i, type in enumerate(form.args)))
    with Executor(spark, Case(f"SELECT {form.sql('c0', 'c1')} FROM t", (table,), MODES["on"][0]), [], Setup()) as run:
        theory, columns = Theory(exact=False), run.tree.children[0].output
        outcome = Evaluator(theory, {c.id: theory.unknown(c.id, [], c.type) for c in columns})(run.tree.expressions[0])
    assert (outcome.error is not FALSE) == can_fail


def test_a_wrong_order_of_evaluation_would_be_noticed(spark):
    def swapped(tree):
        return tree.replace(lambda e: e.with_args(e.args[::-1]) if e.op == "BitwiseAnd" else None)

    assert "<raises>" in next(disagreements(spark, OPERATORS["BitwiseAnd"].forms[0], swapped))
