from pathlib import Path

import pytest

from verifier.smt.encode.reference import page
from verifier.smt.encode.table import operator


def test_the_docs_table_is_current():
    assert (Path(__file__).parents[2] / "docs" / "operators.md").read_text() == page(), "run `make docs`"


def test_an_operator_cannot_be_added_without_a_form_to_test():
    with pytest.raises(ValueError, match="conformance"):
        operator("Untested")(lambda call: None)
