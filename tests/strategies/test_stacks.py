"""The gate's own generators: stacks of operators, the wide forms, and the enumerations."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice, product
from random import Random

import pytest

from verifier.campaign.cases.vocabulary import vocabulary
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import ATOMS, BIGINT, BOOLEAN, DOUBLE, INT, LOWERCASE_STRING, SMALLINT, STRING
from verifier.smt.encode.operators import FORMS
from verifier.spark import registry
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup
from verifier.strategies.choices import Choices
from verifier.strategies.databases import dense_databases
from verifier.strategies.enumeration import Enumeration, skeletons
from verifier.strategies.mutation import flattened, mutated, nudged, with_another_operator
from verifier.strategies.relations import Join, Select
from verifier.strategies.stacks import groups, several
from verifier.strategies.stacks.queries import matched_operators, nestings, stacked
from verifier.strategies.tables import tables_of
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.wide_forms import WIDE_FORMS
from verifier.strategies.writer import Writer


def result_types(spark, case):
    with spark.scope() as scope:
        return [type for _, type in spark.plan(f"{scope}/q", case, Setup(), optimize=False, trees=False).value.columns]


def test_nine_stacks_in_ten_analyze_with_the_types_that_they_claim(spark):
    choices, words, outcomes = Choices(0), vocabulary(spark, Setup()), Counter()
    for tree in (stacked(Writer(choices, words)) for _ in range(150)):
        assert (flattened(tree).sql, tables_of(flattened(tree))) == (tree.sql, tables_of(tree))
        try:
            outcomes[result_types(spark, Case(tree.sql, tables_of(tree))) == [c.type for c in tree.columns]] += 1
        except RejectedError as error:
            outcomes[error.failure.name] += 1
    assert outcomes[True] >= 135, outcomes


def test_each_wide_form_has_the_type_that_it_claims(spark):
    for form in (form for form in WIDE_FORMS if form.since <= spark.installation.release):
        columns = tuple(Column(f"c{i}", type) for i, type in enumerate(form.args))
        case = Case(f"SELECT {form.sql(*(c.name for c in columns))} FROM t", (Table("t", columns),))
        assert result_types(spark, case) == [form.result], form


def test_the_registry_s_aggregates_and_window_functions_are_written(spark):
    words = vocabulary(spark, Setup())
    written = {form.function for form in (*words.aggregates, *words.window_functions)}
    listed = {f.name for f in registry.functions(spark, Setup()) if f.kind in ("aggregate", "window")}
    # The rest take sketches with parameters of their own, or belong to grouping sets.
    assert len(listed - written) <= len(listed) // 10, listed - written


def test_the_nodes_that_a_rule_matches_are_nested_in_each_order():
    operators = matched_operators({"Join", "Window", "Literal"})
    assert set(operators) == {several.joined, groups.windowed}
    orders = set(islice(nestings(operators, Random(0), 0), 48))
    assert orders == {order for length in (1, 2, 3) for order in product(operators, repeat=length)}


def test_enumeration_reaches_each_pair_of_types():
    types = (SMALLINT, INT, BIGINT, DOUBLE)
    words = Vocabulary(FORMS, types, weights={"LessThan": 25})
    trees = Enumeration(words, 0, 0).take(3 * len(skeletons(words, 0)))
    casts = {
        (arg.args[0].type, arg.type) for tree in trees for arg in tree.args if arg.sql.startswith("CAST(") and arg.args
    }
    assert casts >= {(source, target) for source, target in product(types, repeat=2) if source != target}


def test_enumeration_puts_two_operators_on_one_column():
    words = Vocabulary(FORMS, (INT, BOOLEAN), weights=dict.fromkeys(("Or", "IsNull", "EqualTo"), 25))
    wanted = re.compile(r"\(\((\w+) IS NULL\) OR \(\1 = ")
    assert any(wanted.match(tree.sql) for tree in Enumeration(words, 0, 0).take(200))


def test_enumeration_often_keeps_to_the_types_that_a_rule_names():
    weights = dict.fromkeys(("LessThan", "Add"), 25)
    words = Vocabulary(FORMS, ATOMS, weights=weights, favoured_types=[SMALLINT, BOOLEAN])
    trees = Enumeration(words, 0, 0).take(400)
    operand_types = [{term.type for term in tree.terms} - {BOOLEAN} for tree in trees]
    assert operand_types.count({SMALLINT}) > len(trees) / 5
    assert set().union(*operand_types) >= set(ATOMS) - {BOOLEAN}


def test_enumeration_turns_to_the_trees_on_which_a_rule_fired():
    words = Vocabulary(FORMS, (SMALLINT, INT, BIGINT), weights=dict.fromkeys(("LessThan", "Add", "Abs", "If"), 25))

    def is_wanted(tree):
        return tree.sql.startswith("abs(abs(")

    enumeration = Enumeration(words, 0, 0)
    before = list(filter(is_wanted, enumeration.take(200)))
    enumeration.favour(before[0])
    assert sum(map(is_wanted, enumeration.take(200))) > len(before)


def test_a_step_whose_nodes_hold_their_children_lazily_is_exported(spark):
    """Spark 3.5 builds this struct's fields as a Stream."""
    parsed = "from_json(s, 'x INT, y STRING')"
    case = Case(f"SELECT named_struct('x', {parsed}.x, 'y', {parsed}.y) FROM t", (Table("t", (Column("s", STRING),)),))
    with spark.scope() as scope:
        steps = spark.plan(f"{scope}/q", case, Setup(), optimize=True, watch=["*"]).value.steps
    assert any(step.rule.endswith("OptimizeCsvJsonExprs") and step.after for step in steps)


@pytest.mark.parametrize(("type", "twins"), [(DOUBLE, {"0.0", "-0.0"}), (LOWERCASE_STRING, {"'a'", "'A'"})])
def test_dense_tables_often_hold_equal_values_that_are_not_identical(type, twins):
    found = dense_databases([Table("t", (Column("a", type),))], Random(0), (), count=100)
    assert sum({repr(value) for (value,) in database["t"]} >= twins for database in found) > 15


def test_most_variations_of_a_stack_are_valid_and_new(spark):
    choices, words, outcomes = Choices(0), vocabulary(spark, Setup()), Counter()
    for change in (with_another_operator, nudged, mutated):
        for tree in (stacked(Writer(choices, words)) for _ in range(30)):
            other = change(Writer(choices, words), tree)
            with suppress(RejectedError):
                result_types(spark, Case(other.sql, tables_of(other)))
                outcomes[change.__name__] += other != tree
    assert min(outcomes.values()) >= 18, outcomes


def test_a_grouping_often_takes_the_keys_of_the_join_below_it():
    choices, words = Choices(0), Vocabulary(FORMS, (INT,))
    same = 0
    for tree in (stacked(Writer(choices, words), (several.joined, groups.grouped)) for _ in range(2000)):
        for node in tree.walk():
            if isinstance(node, Select) and node.keys == 2 and isinstance(node.source, Join):
                same += {item.value for item in node.items[:2]} == set(node.source.condition.args)
    assert same >= 16  # By chance alone it is half that.
