"""Files of format 1, as the first release wrote them. They are never regenerated."""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "cases" / "stored"
NO_JAVA = {"PATH": "", "JAVA_HOME": ""}


def stored(name):
    return json.loads((STORED / name).read_text())


def ids_in(baseline):
    return {entry["id"] for entry in stored(baseline)["known"]}


def is_part(old, new):
    """Whether `new` has each key and value of `old`."""
    if isinstance(old, dict):
        return all(key in new and is_part(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part, old, new))
    return old == new


def test_shards_merge_into_the_report_that_they_gave(command):
    merged = command("merge", STORED / "shards", "--json", env=NO_JAVA)
    old, new = stored("report-merged.json"), json.loads(merged.stdout)
    del old["seconds"], old["version"]
    old["findings"], new["findings"] = ({f["id"]: f for f in report["findings"]} for report in (old, new))
    assert (merged.returncode, len(old["findings"])) == (1, 3)
    assert is_part(old, new)


@pytest.mark.slow
def test_case_files_replay_and_the_baseline_knows_their_bugs(command):
    done = command("query", STORED / "findings", "--baseline", STORED / "baseline-query.json", "--json")
    report = json.loads(done.stdout)
    found = {(Path(f["source"]).stem, f["id"], f["status"]) for f in report["findings"]}
    assert found == {(path.stem, path.stem, "known") for path in (STORED / "findings").iterdir()}
    assert (done.returncode, len(found), report["stale"]) == (0, 4, [])


@pytest.mark.slow
def test_the_gate_knows_the_bugs_of_a_baseline(command):
    rules = "ReorderAssociativeOperator", "SimplifyCaseConversionExpressions"
    done = command(
        "check", *rules, "--examples", 3, "--jobs", 1, "--baseline", STORED / "baseline-check.json", "--json"
    )
    report = json.loads(done.stdout)
    known = {f["id"]: f["blame"] for f in report["findings"] if f["status"] == "known"}
    assert (done.returncode, report["stale"], set(known.values())) == (0, [], set(rules))
    assert set(known) <= ids_in("baseline-check.json")


@pytest.mark.slow
def test_the_audit_reads_a_report_and_a_baseline(command):
    done = command("audit", "levenshtein", "--baseline", STORED / "baseline-query.json", "--json")
    old, new = stored("report-audit.json"), json.loads(done.stdout)
    [finding] = new["findings"]
    kinds = {finding["kind"], *(symptom["kind"] for symptom in finding["also"])}
    assert kinds == {f["kind"] for f in old["findings"]}
    assert (finding["status"], finding["id"] in {f["id"] for f in old["findings"]}) == ("known", True)
    assert (done.returncode, new["stale"], set(old) <= set(new)) == (0, [], True)
    since = command("audit", "levenshtein", "sqrt", "--since", STORED / "report-audit.json", "--json")
    assert [function["name"] for function in json.loads(since.stdout)["functions"]] == ["sqrt"]
