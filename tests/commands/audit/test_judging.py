"""What counts as the same answer, and what a function's docs excuse."""

import math

import pytest

from verifier.commands.audit.documentation import Docs
from verifier.commands.audit.likeness import Likeness
from verifier.commands.audit.probes.answers import rechecked
from verifier.commands.audit.shrinking import fewest
from verifier.ir.types import DOUBLE, INT, INT_ARRAY, LOWERCASE_STRING, STRING, DataType
from verifier.spark.registry import Function

TRIMMED = DataType("string", collation="UTF8_BINARY_RTRIM")


@pytest.mark.parametrize(
    ("likeness", "type", "one", "other", "expected"),
    [
        (Likeness(), DOUBLE, 0.0, -0.0, True),
        (Likeness(), DOUBLE, math.nan, math.nan, True),
        (Likeness(), DOUBLE, 0.1 + 0.2, 0.3, False),
        (Likeness(rounds=True), DOUBLE, 0.1 + 0.2, 0.3, True),
        (Likeness(rounds=True), DOUBLE, 1.0, 1.000001, False),
        (Likeness(rounds=True), DOUBLE, None, 0.0, False),
        (Likeness(rounds=True), INT, 2**40, 2**40 + 1, False),
        (Likeness(estimates=True), INT, 100, 103, True),
        (Likeness(estimates=True), INT, 3, 4, False),
        (Likeness(), STRING, "a", "A", False),
        (Likeness(), LOWERCASE_STRING, "a", "A", True),
        (Likeness(), TRIMMED, "a", "a ", True),
        (Likeness(), TRIMMED, "a", "A", False),
        (Likeness(), INT_ARRAY, (1, 2), (2, 1), False),
        (Likeness(unordered=True), INT_ARRAY, (1, 2), (2, 1), True),
        (Likeness(unordered=True), INT_ARRAY, (1, 1, 2), (2, 2, 1), False),
    ],
)
def test_likeness(likeness, type, one, other, expected):
    assert likeness.same_rows([(one,)], [(other,)], (type,)) is expected


def docs(description="", examples=""):
    return Docs(Function("f", "aggregate", "acme.F", (), description, examples))


@pytest.mark.parametrize(
    ("description", "depends", "hints"),
    [
        ("The result depends on the order of the rows.", True, True),
        ("It is non-deterministic after a shuffle.", True, False),
        ("Returns the first quartile.", False, True),
        ("The largest value of any orderable type.", False, False),
        ("The result does not depend on the order of the rows.", False, False),
    ],
)
def test_what_docs_say_of_order(description, depends, hints):
    assert (docs(description).depends_on_order, docs(description).hints_at_order) == (depends, hints)


def test_a_promise_to_ignore_nulls_is_one_with_no_condition():
    assert docs("Adds them up. NULL values are ignored.").promises_to_ignore_nulls
    assert not docs("If `skip` is true, NULL values are ignored.").promises_to_ignore_nulls
    assert docs("The mean of the non-NULL values, or NULL if there are none.").promises_to_ignore_nulls
    assert not docs("Counts the NULLs after the last non-NULL value. NULLs are not ignored.").promises_to_ignore_nulls


def test_examples_have_their_results_and_the_settings_before_them():
    text = "Examples:\n  > SELECT f(1);\n   2\n  > SET a.b=c;\n   a.b\tc\n  > SELECT f(\n  2);\n   3\n   4\n"
    found = [(example.sql, example.result.split(), example.settings) for example in docs(examples=text).examples]
    assert found == [("SELECT f(1)", ["2"], ()), ("SELECT f(\n  2)", ["3", "4"], (("a.b", "c"),))]


def test_a_long_run_of_rows_is_cut_to_those_that_matter():
    assert fewest(list(range(300)), lambda rows: 171 in rows) == [171]
    assert fewest(list(range(20)), lambda rows: {3, 17} <= set(rows)) == [3, 17]


def test_one_wrong_value_among_many_unlike_errors_is_checked_again():
    assert 3 not in rechecked(range(200), [])
    assert 3 in rechecked(range(200), [3])
