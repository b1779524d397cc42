import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import finding, signature
from verifier.oracles.kinds import Kind, Visibility
from verifier.triage.baseline import Known
from verifier.triage.deduplicator import Deduplicator
from verifier.triage.finding import Confirmation, Status
from verifier.triage.signature import Resolution


def minimizes(deduplicator, met, resolution=None):
    """Whether the mismatch was thought worth it. Unless told otherwise, its first change is its cause."""
    asked = []

    def resolve():
        asked.append(met)
        return resolution or Resolution(finding(met.changes[0], met.kind), changes=met.changes[:1])

    deduplicator.weigh(met, resolve)
    return bool(asked)


def counts(deduplicator):
    return {found.cause: found.count for found in deduplicator.result().findings}


def test_a_mismatch_that_holds_a_known_cause_is_only_counted():
    deduplicator = Deduplicator()
    met = [signature("a"), signature("a", "b", query="other"), signature("a", query="other")]
    assert [minimizes(deduplicator, one) for one in met] == [True, False, False]
    assert counts(deduplicator) == {"a": 2}


def test_another_change_of_the_same_rule_is_another_finding():
    deduplicator = Deduplicator()
    assert all(minimizes(deduplicator, signature(change)) for change in "ab")
    assert counts(deduplicator) == {"a": 1, "b": 1}


def test_a_plainer_case_replaces_one_that_only_a_step_showed():
    deduplicator = Deduplicator()
    hidden, plain = finding("a", confirmed_by=Confirmation.STEP), finding("a", query="SELECT plain")
    minimizes(deduplicator, signature("a", visibility=Visibility.STEP), Resolution(hidden))
    assert minimizes(deduplicator, signature("a", query="other"), Resolution(plain))
    assert [(found.query, found.count) for found in deduplicator.result().findings] == [("SELECT plain", 2)]


def test_a_known_cause_hides_no_other_in_the_same_step():
    deduplicator = Deduplicator([Known.of(finding("a"))])
    minimizes(deduplicator, signature("a"))
    assert minimizes(deduplicator, signature("b", "a"))
    assert {found.cause: found.status for found in deduplicator.result().findings} == {"a": "known", "b": "new"}


def test_a_mismatch_that_is_never_confirmed_stays_a_doubt():
    deduplicator = Deduplicator()
    tried = [minimizes(deduplicator, signature("a"), Resolution(doubt="unconfirmed")) for _ in range(5)]
    assert (tried, deduplicator.doubts, counts(deduplicator)) == ([True] * 3 + [False] * 2, ["unconfirmed"], {})


@pytest.mark.parametrize(("cause", "doubts"), [("a", []), ("b", ["unconfirmed"])])
def test_only_a_finding_with_the_same_cause_settles_a_doubt(cause, doubts):
    deduplicator = Deduplicator()
    minimizes(deduplicator, signature("a"), Resolution(doubt="unconfirmed"))
    minimizes(deduplicator, signature(cause))
    assert deduplicator.doubts == doubts


def test_mismatches_left_by_an_interrupt_give_one_finding_for_each_blame_and_kind():
    deduplicator = Deduplicator()
    for met in (signature("a"), signature("b", query="other"), signature("c", kind=Kind.NEW_ERROR)):
        deduplicator.weigh_in_haste(met, lambda met=met: finding(met.changes[0], met.kind))
    assert counts(deduplicator) == {"a": 2, "c": 1}


SIGNATURES = st.builds(
    lambda changes, status, visibility: signature(*sorted(changes), status=status, visibility=visibility),
    st.sets(st.sampled_from("abcdefgh"), min_size=1, max_size=3),
    st.sampled_from([Status.NEW, Status.UNRELATED]),
    st.sampled_from(Visibility),
)


@given(st.lists(st.tuples(SIGNATURES, st.booleans()), max_size=40))
def test_a_shard_minimizes_every_mismatch_that_a_single_process_would(mismatches):
    whole, shard = Deduplicator(), Deduplicator()
    for met, is_the_shards in mismatches:
        is_needed = minimizes(whole, met)
        if is_the_shards:
            assert minimizes(shard, met) or not is_needed
