"""junit.xml: one test for each rule, pair, model, query, function and finding."""

from __future__ import annotations

from xml.etree import ElementTree

from verifier.ir.verdict import Verdict
from verifier.report import model_wording, wording
from verifier.report.model import Report
from verifier.report.wording import visible


def render(report: Report) -> str:
    suite = ElementTree.Element("testsuite", name=f"verifier {report.command}", time=str(report.seconds))

    def case(group: str, name: str, result: str | None = None, message: str = "", detail: str = "") -> None:
        test = ElementTree.SubElement(suite, "testcase", classname=group, name=visible(name))
        if result:
            ElementTree.SubElement(test, result, message=visible(message)).text = visible(detail)

    for finding in report.findings:
        result = "failure" if finding.fails(strict=report.strict) else "skipped"
        case(
            "findings",
            f"{finding.id} {wording.headline(finding)}",
            result,
            f"{finding.status} {finding.kind}",
            wording.account(finding),
        )
    failing = {
        name for f in report.failing for name in (f.rule, f.blame, f.function, f.id, *(s.function for s in f.also))
    }
    for rule in report.rules:
        result_of_rule = "failure" if rule.name in failing else None if rule.fired else "skipped"
        case("rules", rule.name, result_of_rule, "see its findings" if rule.fired else "it never fired")
    for proof in report.proofs:
        case(
            "pairs",
            proof.id,
            {Verdict.REFUTED: "failure", Verdict.UNKNOWN: "skipped"}.get(proof.verdict),
            proof.verdict,
            str(proof),
        )
    for model in report.models:
        result_of_model = "failure" if model.fails else "error" if model.is_open else None
        case("models", model.name, result_of_model, model.status, model_wording.account(model))
    for query in report.queries:
        result_of_query = "failure" if failing.intersection(query.findings) else "skipped" if query.skipped else None
        case("queries", f"{query.source}:{query.line}", result_of_query, query.skipped or "see its findings")
    for function in report.functions:
        result_of_function = "failure" if function.name in failing else "skipped" if function.reason else None
        case("functions", function.name, result_of_function, function.reason or "see its findings")
    # An inconclusive run must not show as green.
    for number, problem in enumerate((*report.errors, *wording.doubts(report)), 1):
        case("run", f"problem {number}", "error", problem.split("\n")[0], problem)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
