"""Whose doing a mismatch is. Spark's own mistake about `lower(upper(s))` is the fault in each test."""

from pathlib import Path

import pytest

from verifier.campaign.options import Against
from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.check import Request, check

ELUSIVE = UserCode((Path(__file__).parents[1] / "cases/elusive",))


@pytest.fixture
def statuses(run, tmp_path):
    def of_the_fault(query, **options):
        corpus = tmp_path / "corpus.sql"
        corpus.write_text(f"CREATE TABLE t (s STRING); INSERT INTO t VALUES ('ß'); {query}")
        request = Request(("elusive.UnwrapsConcat",), code=ELUSIVE, corpus=(corpus,), extent=Extent(1))
        report = run(check, request, ansi="off", shrink_seconds=1, **options)
        return {finding.status for finding in report.findings if finding.blame == "SimplifyCaseConversionExpressions"}

    return of_the_fault


def test_a_fault_that_only_a_right_step_leads_to_is_exposed(statuses):
    assert statuses("SELECT lower(concat(upper(s))) FROM t") == {"exposed"}


def test_a_fault_that_is_there_without_the_rule_is_unrelated(statuses):
    assert statuses("SELECT concat(s), lower(upper(s)) FROM t") == {"unrelated"}


def test_a_base_that_rejects_the_query_does_not_excuse_a_fault(statuses):
    base = Against(conf=(("spark.sql.caseSensitive", "true"),))
    assert statuses("SELECT lower(concat(upper(S))) FROM t", against=base) == {"exposed"}
