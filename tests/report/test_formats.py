import ast
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from tests.builders import finding
from verifier.campaign.counts import RuleResult
from verifier.commands.function_result import Check, Fault, FunctionResult, Mark, NullIntolerance
from verifier.commands.results import Results
from verifier.errors import VerifierError
from verifier.oracles.compare.answer import Answer
from verifier.report import terminal
from verifier.report.files import report_files
from verifier.report.folder import write_folder
from verifier.report.model import Report
from verifier.triage import baseline
from verifier.triage.finding import ChecklistLine, StepPlans

NASTY = "'\"\\ </script><script>document.title='run'</script> | ``` [bold]x[/] {{ 7*7 }} ]]> \n\x00\x1b[31m"


@pytest.fixture
def report():
    expected, actual = (Answer(rows, types=("STRING",), names=(NASTY,)) for rows in ((("1",), (NASTY,)), (("1",),)))
    texts = dict.fromkeys(["cause", "blame", "query", "sql", "source"], NASTY)
    step = StepPlans(NASTY, f"Filter old {NASTY}", f"Filter fresh {NASTY}")
    found = finding(
        id="abc123", statements=(NASTY, NASTY), expected=expected, actual=actual, step=step, line=1, **texts
    )
    functions = [
        FunctionResult(
            NASTY,
            NullIntolerance.UNSOUND,
            checks=(
                Check(ChecklistLine.NULLABLE, Mark.NO, NASTY, (Fault(f"``{NASTY}`{NASTY}`", NASTY, expected, actual),)),
            ),
        ),
        FunctionResult("trim", NullIntolerance.MISSED, advice=NASTY),
    ]
    rules = [RuleResult(NASTY, cases=3, fired=3, proved=2, refuted=1)]
    results = Results(spark="4.3.0", rules=rules, functions=functions, findings=[found], warnings=[NASTY])
    return Report.of(results, "check")


def test_json_and_python_keep_text_exactly(report):
    files = report_files(report)
    assert json.loads(files["report.json"])["findings"][0]["query"] == NASTY
    tree = ast.parse(files["findings/abc123/repro.py"])
    constants = {node.targets[0].id: ast.literal_eval(node.value) for node in tree.body if isinstance(node, ast.Assign)}
    assert (constants["QUERY"], constants["SETUP"]) == (NASTY, [NASTY])


def test_junit_is_well_formed_and_counts_failures(report):
    suite = ElementTree.fromstring(report_files(report)["junit.xml"])[0]
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) > 0
    assert "</script>" in suite.find("testcase/failure").text


@pytest.mark.parametrize("name", ["summary.md", "checklist.md", "findings/abc123/README.md"])
def test_markdown_has_no_markup_of_the_users(report, name):
    page = MarkdownIt("commonmark").enable("table").render(report_files(report)[name])
    assert "<script" not in page
    assert "&lt;/script&gt;" in page
    assert name != "summary.md" or page.count("<td>") == 9


def test_the_terminal_obeys_nothing(report):
    screen = io.StringIO()
    terminal.show(Console(file=screen, width=300), report, None)
    assert "[bold]x[/]" in screen.getvalue()
    assert not re.search("[\x00\x1b]", screen.getvalue())


def test_the_page_in_a_browser(report, tmp_path):
    browser = shutil.which("chromium")
    if browser is None:
        pytest.skip("needs Chromium")
    page = report_files(report)["report.html"]
    assert not re.search(r"(src|href)=|url\(|@import", page)
    typing = """<script>
        words.value = 'TRI'; words.dispatchEvent(new Event('input', {bubbles: true}));
        const [before, after] = [...document.querySelectorAll('.plans > div')].map(div => div.getBoundingClientRect());
        document.body.dataset.sideBySide = before.top === after.top && before.right <= after.left;
    </script>"""
    (tmp_path / "report.html").write_text(page.replace("</body>", typing))
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", (tmp_path / "report.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "<title>verifier check: failed</title>" in dom
    assert "<del>old</del>" in dom and "<ins>fresh</ins>" in dom
    assert 'data-side-by-side="true"' in dom
    assert dom.count('<tr class="differs">') == 1
    assert re.findall(r'data-verdict="(\w+)"[^>]*hidden', dom) == ["unsound"]


def test_the_folder_holds_the_last_run_and_keeps_what_is_not_ours(tmp_path):
    out, lock = tmp_path / "out", tmp_path / "lock"
    write_folder(out, {"findings/1/case.sql": "1", "findings/2/case.sql": "2"}, lock)
    for name in ("findings/2/notes.txt", "report.json"):
        (out / name).write_text("mine")
    assert write_folder(out, {"report.json": "ours", "junit.xml": "ours"}, lock) == ["report.json"]
    kept = {str(path.relative_to(out)): path.read_text() for path in out.rglob("[!.]*") if path.is_file()}
    assert kept == {"findings/2/notes.txt": "mine", "report.json": "mine", "junit.xml": "ours"}
    assert not (out / "findings/1").exists()


def test_a_baseline_of_format_1_opens():
    text = (Path(__file__).parents[1] / "cases" / "baseline-1.json").read_text()
    assert baseline.render(reversed(baseline.parse(text, "b"))) == text


@pytest.mark.parametrize(
    ("text", "message"), [("<<<<<<<", "line 1"), ("[]", "not a baseline"), ('{"format": 99}', "newer")]
)
def test_a_bad_baseline_names_its_cause(text, message):
    with pytest.raises(VerifierError, match=message):
        baseline.parse(text, "b")
