"""The three built-in rules as subjects of the gate."""

from __future__ import annotations

from hypothesis import strategies as st

from strategies.expressions import Vocabulary
from strategies.queries import Example, examples
from strategies.shapes import in_coalescing, lazy_with, null_intolerance
from verifier.checks.subject import Subject
from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING
from verifier.report.model import RuleResult
from verifier.rules.builtin import BuiltIn
from verifier.smt.operators import FORMS
from verifier.smt.prover import prove
from verifier.spark.session import MUST_COMPILE, Setup

_SHAPES = {"in-coalescing": in_coalescing, "lazy-with": lazy_with, "null-intolerance": null_intolerance}


def subject_of(rule: BuiltIn, conf: Settings = (), mutant: str | None = None) -> Subject:
    if mutant is not None and mutant not in rule.mutants:
        raise VerifierError(f"{rule.name} has no mutant {mutant!r}. It has: {', '.join(rule.mutants)}.")
    loaded = Setup(MUST_COMPILE, (rule.mutants[mutant] if mutant else rule.extension,))
    return Subject(
        rule.name,
        rule.catalyst_rules,
        on=loaded.with_settings(conf),
        off=loaded.with_settings(((rule.switch, "false"),), rule.also_off, conf),
        built_in=True,
        narrow=rule.narrow,
        intolerant=rule.intolerant,
    )


def shapes_of(name: str, release: tuple[int, int]) -> st.SearchStrategy[Example]:
    types = (INT, INT, BIGINT, DOUBLE, STRING, BOOLEAN)
    vocabulary = Vocabulary((form for form in FORMS if form.since <= release), types, weights={"RaiseError": 0.2})
    return examples(_SHAPES[name].queries, vocabulary)


def prove_laws(rule: BuiltIn, result: RuleResult) -> list[str]:
    """Gives the reasons for doubt."""
    failed = [law.name for law in rule.laws() if any(prove(*rewrite).verdict != "proved" for rewrite in law.rewrites)]
    result.laws = len(rule.laws())
    result.laws_proved = result.laws - len(failed)
    return [f"{rule.name}: this law was not proved: {name}" for name in failed]
