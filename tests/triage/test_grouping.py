from dataclasses import replace

from tests.builders import finding
from verifier.oracles.kinds import Kind
from verifier.triage import baseline
from verifier.triage.baseline import Known
from verifier.triage.finding import ChecklistLine, Status
from verifier.triage.grouping import grouped, key_of

WRONG_VALUE, ERROR = finding(), finding(kind=Kind.NEW_ERROR)
IN_SOME_ORDER = finding("order of evaluation", Kind.NEW_ERROR, order_dependent=True, root_id=WRONG_VALUE.id)


def findings(*symptoms, known=()):
    return grouped({key_of(symptom): symptom for symptom in symptoms}, known).findings


def test_one_cause_is_one_finding_and_its_wrong_value_comes_first():
    [found] = findings(IN_SOME_ORDER, ERROR, WRONG_VALUE)
    assert (found.kind, found.count) == ("wrong-result", 3)
    assert [symptom.query for symptom in found.also] == [ERROR.query, IN_SOME_ORDER.query]


def test_an_order_dependent_error_stays_apart_from_another_rewrite():
    assert len(findings(IN_SOME_ORDER, finding("comparison"))) == 2


def test_each_of_the_users_files_keeps_its_finding():
    in_files = [replace(WRONG_VALUE, source=name) for name in ("a.sql", "b.sql")]
    assert [found.source for found in findings(*in_files)] == ["a.sql", "b.sql"]


def test_a_known_wrong_value_covers_the_errors_of_its_rewrite():
    assert [found.status for found in findings(ERROR, known=[Known.of(WRONG_VALUE)])] == ["known"]


def test_a_known_finding_covers_what_it_explains_in_a_run_that_lacks_it():
    assert [found.status for found in findings(IN_SOME_ORDER, known=[Known.of(WRONG_VALUE)])] == ["known"]


def test_a_known_error_does_not_hide_a_wrong_value():
    [found] = findings(ERROR, WRONG_VALUE, known=[Known.of(ERROR)])
    assert (found.status, found.kind) == ("new", "wrong-result")


def test_an_entry_of_the_first_scheme_keeps_its_id():
    entry = replace(Known.of(ERROR), id=ERROR.first_scheme_id, id_scheme=None)
    assert entry.id != ERROR.id
    assert [(found.id, found.status) for found in findings(ERROR, known=[entry])] == [(entry.id, "known")]


def test_an_update_adds_what_fails_and_drops_what_is_stale():
    kept, stale = (Known.of(finding(cause)) for cause in ("kept", "stale"))
    met = [finding("fresh"), finding("not ours", status=Status.UNRELATED)]
    text = baseline.render(baseline.updated([kept, stale], met, [stale.id]))
    assert {entry.cause for entry in baseline.parse(text, "known.json")} == {"kept", "fresh"}


def test_a_known_finding_does_not_hide_a_graver_symptom_that_it_would_explain():
    root = finding(kind=Kind.EXTRA_EVALUATION)
    found = findings(root, IN_SOME_ORDER, known=[Known.of(root)])
    assert {(f.kind, f.status) for f in found} == {("extra-evaluation", "known"), ("new-error", "new")}


def test_of_two_symptoms_with_one_id_the_baseline_keeps_the_graver():
    [entry] = baseline.parse(baseline.render(baseline.updated([], [WRONG_VALUE, ERROR], [])), "known.json")
    assert entry.covers(WRONG_VALUE) and entry.covers(ERROR)


def audited(function, **fields):
    return finding(function, Kind.BACKEND_MISMATCH, function=function, question=ChecklistLine.BACKENDS, **fields)


def test_a_known_function_does_not_hide_a_new_one_that_is_replaced_by_its_class():
    """The fault may lie in what the new function wraps."""
    cast = audited("cast")
    found = findings(cast, audited("to_percent", root_id=cast.id), known=[Known.of(cast)])
    assert {(f.function, f.status) for f in found} == {("cast", "known"), ("to_percent", "new")}


def test_functions_with_one_cause_are_one_finding_and_a_baseline_hides_only_its_own():
    shared = [audited(name, shared_cause="a builder") for name in ("map", "map_concat", "str_to_map")]
    assert sorted(len(f.also) for f in findings(*shared, audited("trim"))) == [0, 2]
    found = findings(*shared, known=[Known.of(shared[0])])
    assert sorted((f.status, len(f.also)) for f in found) == [("known", 0), ("new", 1)]


def test_after_an_update_all_the_symptoms_of_a_finding_are_known():
    cast = audited("cast")
    symptoms = cast, audited("to_percent", root_id=cast.id), WRONG_VALUE, ERROR, IN_SOME_ORDER
    entries = baseline.updated([], findings(*symptoms), [])
    assert {entry.cause for entry in entries} == {"cast", "to_percent", WRONG_VALUE.cause}
    assert [found.status for found in findings(*symptoms, known=entries)] == ["known", "known"]
