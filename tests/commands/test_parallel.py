"""`query`, `prove --pairs` and `audit` give each verdict as it comes, and one report for any number of jobs."""

import json
import signal
from dataclasses import replace

import pytest

from tests.processes import mentioning, wait_until
from verifier.campaign import parallel_map
from verifier.campaign.worker_process import WorkerProcess
from verifier.commands import query
from verifier.commands.audit import command as auditing
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.report import json_file

PAIRS = [
    Pair("same", "-a", "0 - a", "a INT", origin="line 1"),
    Pair("wraps", "a + 1 > a", "a IS NOT NULL", "a INT", origin="line 2"),
    VerifierError("line 3: not JSON"),
    Pair("bad", "nope", "a", "a INT", origin="line 4"),
    Pair("rows", "SELECT a FROM t WHERE a > b", "SELECT DISTINCT a FROM t WHERE a > b", "a INT, b INT", origin="5"),
    Pair("law", "x OR NOT x", "true", holes="x BOOLEAN", origin="line 6"),
]
SCRIPT = """SELECT 1;
SELECT lower(upper(s)) FROM t;
SELECT nope FROM t;
SELECT reflect('java.lang.System', 'exit', 1);
SELECT count(*), max(s) FROM t WHERE s > 'a'"""


def prove(pool, pairs, options):
    results = Prover(pool.spark(), options, Limits()).answer_all(pairs)
    return replace(results, proofs=[replace(proof, seconds=0) for proof in results.proofs])


def verdicts_and_report(run, job, request, jobs=1, on_verdict=lambda: None):
    verdicts = []

    def progress(activity):
        if activity.verdict:
            verdicts.append(activity.verdict)
            on_verdict()

    return verdicts, json_file.render(run(job, request, jobs=jobs, progress=progress))


def test_a_query_has_its_verdict_before_the_next_is_checked(run):
    def stop(activity):
        if activity.verdict:
            raise KeyboardInterrupt(activity.verdict)

    with pytest.raises(KeyboardInterrupt, match=r"^-e, line 1: error$"):
        run(query.check_queries, query.Request(inline=("SELECT nope; SELECT 1",)), progress=stop)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("job", "request_", "for_the_worker", "expected"),
    [
        (prove, PAIRS, 3, ["same: proved", "wraps: refuted", "line 3", "bad: error", "rows: refuted", "law: refuted"]),
        (
            query.check_queries,
            query.Request(inline=(SCRIPT,), schema="s STRING", variations=2),
            2,
            ["1: no finding", "2: [new] wrong-result of SimplifyCase", "3: error", "4: skipped", "5: no finding"],
        ),
        (
            auditing.audit,
            auditing.Request(("abs", "coalesce", "conv", "to_binary")),
            3,
            ["abs: declared", "coalesce: tolerant", "conv: ", "to_binary: "],
        ),
    ],
    ids=["prove", "query", "audit"],
)
def test_a_worker_changes_no_verdict_and_no_report(run, monkeypatch, job, request_, for_the_worker, expected):
    answers, real = [], WorkerProcess.run

    def counted(self, task):
        answers.append(real(self, task))
        return answers[-1]

    def leave_the_rest_to_the_worker():
        wait_until(lambda: len([one for one in answers if one is not None]) >= for_the_worker, 300, "it did too little")

    verdicts, report = verdicts_and_report(run, job, request_)
    assert [part in verdict for part, verdict in zip(expected, verdicts, strict=True)] == [True] * len(expected), (
        verdicts
    )
    monkeypatch.setattr(parallel_map, "_SECONDS_FOR_A_WORKER", 0)
    monkeypatch.setattr(WorkerProcess, "run", counted)
    assert verdicts_and_report(run, job, request_, 2, leave_the_rest_to_the_worker) == (verdicts, report)


@pytest.mark.thorough
def test_an_interrupted_audit_reports_its_verdicts_and_leaves_no_worker(command, tmp_path):
    process = command("audit", "--jobs", "2", "--json", wait=False)
    try:
        wait_until(lambda: len(mentioning(tmp_path / "tmp")) == 2, 600, "no worker started")
    finally:
        process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=120)
    report = json.loads(output)
    assert (report["complete"], bool(report["not_reached"]), "Traceback" in errors) == (False, True, False), errors
    assert all(f"{f['name']}: {f['null_intolerance']}" in errors for f in report["functions"][:-1])
    assert [*mentioning(tmp_path / "tmp"), *(tmp_path / "tmp").iterdir()] == []
