import subprocess
import sys

import pytest
from hypothesis import find, settings

from verifier.campaign.subjects.builtins import shapes_of
from verifier.ir.constraints import obeys
from verifier.ir.types import DOUBLE, INT
from verifier.rules import BUILT_IN
from verifier.smt.encode.operators import FORMS
from verifier.strategies import general, pipelines
from verifier.strategies.cases import trees
from verifier.strategies.choices import generated
from verifier.strategies.mutation import mutated
from verifier.strategies.sampling import sample
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

DRAW = """
from verifier.strategies.sampling import sample
from verifier.campaign.subjects.builtins import shapes_of
print(ascii(sample(shapes_of("lazy-with", (4, 3)), seed=5, count=30)))
"""


@pytest.mark.parametrize("rule", BUILT_IN)
def test_cases_are_distinct_and_stand_in_filters_and_joins(rule):
    examples = sample(shapes_of(rule, (4, 3)), seed=0, count=400)
    queries = {example.case.query for example in examples}
    assert len(queries) > 390
    assert sum(" WHERE " in query and " JOIN " not in query for query in queries) >= 100
    assert sum(" JOIN " in query for query in queries) >= 40
    assert all(obeys(db, example.case.tables) for example in examples for db in example.databases)
    cells = [v for example in examples for db in example.databases for rows in db.values() for row in rows for v in row]
    assert 0.1 < cells.count(None) / len(cells) < 0.4
    assert 2147483647 in cells


def test_a_seed_does_not_depend_on_what_is_imported_or_on_hashing(tmp_path):
    (tmp_path / "constants.py").write_text(f"NUMBERS = {list(range(100, 4000, 7))}")
    scripts = {"1": DRAW, "2": f"import constants\n{DRAW}"}
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env={"PYTHONHASHSEED": hashing},
            capture_output=True,
            check=True,
        ).stdout
        for hashing, script in scripts.items()
    ]
    assert outputs[0] == outputs[1]
    assert not (tmp_path / ".hypothesis").exists()


def test_hypothesis_itself_can_shrink_the_trees():
    terms = trees(lambda writer: writer.term(INT, 3), [Vocabulary(FORMS, [INT], weights={"Add": 100})])
    assert len(find(terms, lambda term: " + " in term.sql, settings=settings(max_examples=200)).sql) < 40


@pytest.mark.parametrize("shape", [general.queries, pipelines.pipeline])
def test_a_mutation_leaves_a_typed_tree(shape):
    words = Vocabulary(FORMS, [INT, INT, DOUBLE])

    def twice(choices):
        writer = Writer(choices, words)
        tree = shape(writer)
        return tree, mutated(writer, mutated(writer, tree))

    pairs = sample(generated(twice), seed=0, count=300)
    assert all([c.type for c in old.columns] == [c.type for c in new.columns] for old, new in pairs)
    assert sum(old != new for old, new in pairs) > 250
