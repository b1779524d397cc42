from dataclasses import replace

import pytest

from verifier.campaign.counts import Counts
from verifier.campaign.records import CaseRecord, SubjectRecord, TrialRecord
from verifier.ir.verdict import Verdict

RULE = "acme.Rule"
SUBJECT = SubjectRecord(RULE, (RULE,), (RULE,), True, True, None, must_satisfy_solver=(RULE,))
PROVED = TrialRecord({RULE: Verdict.PROVED}, toggled=True, inputs=2, inputs_with_result=1)
OBJECTED_TO = replace(PROVED, verdicts={RULE: Verdict.UNKNOWN}, unreproduced=[RULE])


def counted(*trials, subject=SUBJECT):
    counts = Counts(subject)
    for number, trial in enumerate(trials):
        counts.add(CaseRecord(str(number), [trial]))
    return counts


def doubts(counts, blamed=()):
    return " ".join(counts.doubts_about_whole(blamed))


def test_a_case_counts_once_and_by_its_worst_verdict():
    counts = counted()
    for _ in range(2):
        counts.add(CaseRecord("same", [PROVED, OBJECTED_TO]))
    row = counts.rows[RULE]
    assert (row.cases, row.fired, row.proved, row.unknown, row.executed) == (1, 1, 0, 1, 1)


def test_rejected_sql_is_counted_apart():
    counts = counted(PROVED)
    counts.add(CaseRecord("bad", rejected="[DATATYPE_MISMATCH]"))
    assert (counts.rows[RULE].cases, counts.rows[RULE].rejected, doubts(counts)) == (1, 1, "")


def test_nothing_but_rejected_sql_earns_no_pass():
    counts = counted()
    counts.add(CaseRecord("bad", rejected="[DATATYPE_MISMATCH]"))
    assert "no case could be checked. [DATATYPE_MISMATCH]" in doubts(counts)


@pytest.mark.parametrize(
    ("trial", "reason"),
    [
        (TrialRecord(), "never fired"),
        (replace(PROVED, toggled=False), "changed no plan"),
        (replace(PROVED, fired_when_off=True), "changed no plan"),
    ],
)
def test_a_rule_that_was_not_really_tested_earns_no_pass(trial, reason):
    assert reason in doubts(counted(trial))


@pytest.mark.parametrize(
    ("objections", "proofs", "is_doubted"), [(1, 0, True), (2, 1, False), (3, 9, True), (3, 10, False), (0, 1, False)]
)
def test_witnesses_that_keep_not_reproducing_earn_no_pass(objections, proofs, is_doubted):
    counts = counted(*[OBJECTED_TO] * objections, *[PROVED] * proofs)
    assert ("neither proved nor refuted" in doubts(counts)) == is_doubted


def test_such_witnesses_are_no_doubt_once_the_rule_is_refuted_or_exempt():
    assert doubts(counted(OBJECTED_TO), blamed={"Rule"}) == ""
    assert doubts(counted(OBJECTED_TO, subject=replace(SUBJECT, must_satisfy_solver=()))) == ""


def test_doubts_about_cases_are_cut_short_but_counted():
    counts = counted()
    for number in range(5):
        counts.add(CaseRecord(str(number), doubts=[f"doubt {number}"]))
    assert counts.doubts_about_cases()[2:] == [f"{RULE}: doubt 2", f"{RULE}: 2 more cases were left in doubt."]
