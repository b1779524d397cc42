"""Cases near one on which the solver objects to a step, and Spark runs that step right."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from verifier.ir.types import INT
from verifier.oracles.trial import Trial
from verifier.strategies.cases import Example
from verifier.strategies.choices import Choices
from verifier.strategies.databases import databases_near
from verifier.strategies.mutation import with_other_constant
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_DATABASES, _QUERIES = 48, 2
_MOST_WITNESSES = 3


def examples_near(example: Example, trial: Trial) -> Iterator[Example]:
    """The same query on rows near the witnesses, and then the query with one constant changed."""
    case, choices = trial.executor.case, Choices(ascii(example.case.query))
    witnesses = [found for _, proof in trial.objections for found in trial.witnesses_of(proof)][:_MOST_WITNESSES]
    count = _DATABASES // len(witnesses)
    databases = [near for found in witnesses for near in databases_near(found, case.tables, choices, count=count)]
    if databases:
        yield Example(case, databases)
    if example.tree is not None:
        writer = Writer(choices, Vocabulary((), [INT]))
        queries = dict.fromkeys(with_other_constant(writer, example.tree).sql for _ in range(_QUERIES))
        rows = [*witnesses, *databases[::4]]
        yield from (Example(replace(case, query=sql), rows) for sql in queries if sql != case.query)
