"""The three built-in rules as subjects of the gate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

from hypothesis import strategies as st

from verifier.campaign.order import Order
from verifier.errors import VerifierError
from verifier.ir.case import Case, Settings
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING
from verifier.oracles.budget import OF_A_BUILT_IN
from verifier.oracles.subject import Subject
from verifier.rules.builtin import BuiltIn
from verifier.smt.encode.operators import FORMS
from verifier.spark.results import Catalogue, short_name
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import EXCLUDED_RULES, MUST_COMPILE
from verifier.strategies.cases import Example, example_of, examples
from verifier.strategies.choices import Choices
from verifier.strategies.shapes import in_coalescing, lazy_with, null_intolerance
from verifier.strategies.tables import tables_of
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_SHAPES = {"in-coalescing": in_coalescing, "lazy-with": lazy_with, "null-intolerance": null_intolerance}


def subject_of(rule: BuiltIn, conf: Settings, mutant: str | None, stock: Catalogue) -> Subject:
    if mutant is not None and mutant not in rule.mutants:
        raise VerifierError(f"{rule.name} has no mutant {mutant!r}. It has: {', '.join(rule.mutants)}.")
    # Where Spark has since gained the rule, its own is checked. It has the same switch.
    own = tuple(name for name in stock.batches if short_name(name) == short_name(rule.catalyst_rules[0]))
    if own and mutant is None:
        off = Setup(((EXCLUDED_RULES, own[0]),)).with_settings(conf)
        return Subject(rule.name, own, Setup(conf), off, budget=OF_A_BUILT_IN)
    loaded = Setup(MUST_COMPILE, (rule.mutants[mutant] if mutant else rule.extension,))
    return Subject(
        rule.name,
        rule.catalyst_rules,
        on=loaded.with_settings(conf),
        off=loaded.with_settings(((rule.switch, "false"),), rule.also_off, conf),
        narrow=rule.narrow,
        intolerant=rule.intolerant,
        budget=OF_A_BUILT_IN,
    )


@cache
def _vocabulary(release: tuple[int, int]) -> Vocabulary:
    types = (INT, INT, BIGINT, DOUBLE, STRING, BOOLEAN)
    return Vocabulary((form for form in FORMS if form.since <= release), types, weights={"RaiseError": 0.2})


def shapes_of(name: str, release: tuple[int, int]) -> st.SearchStrategy[Example]:
    return examples(_SHAPES[name].queries, _vocabulary(release))


@dataclass(frozen=True)
class Shapes:
    """The source of a built-in rule's cases."""

    name: str

    def __call__(self, spark: Spark, order: Order) -> Iterator[Example]:
        choices, words = Choices(order.batch_seed), _vocabulary(spark.installation.release)
        # The guards of these rules are mostly about errors, which the first mode, ANSI, has.
        for mode in islice(cycle([order.modes[0], *order.modes]), order.size):
            tree = _SHAPES[self.name].queries(Writer(choices, words))
            yield example_of(Case(tree.sql, tables_of(tree)).beneath(mode), tree, choices)
