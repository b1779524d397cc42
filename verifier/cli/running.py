"""Runs one command: starts and stops Spark, turns whatever happens into a report, and writes that out."""

from __future__ import annotations

import contextlib
import io
import os
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from rich.console import Console

from verifier.campaign.options import Against, Options
from verifier.campaign.spark_pool import SparkPool
from verifier.cli import flags
from verifier.cli.interrupts import Interrupts
from verifier.cli.progress import progress_on
from verifier.commands.results import Results, RunOutcome, StoppedError
from verifier.errors import VerifierError, crash_message
from verifier.inputs.parsing.text import read_text
from verifier.inputs.settings import variables_of
from verifier.ir.trees import deep_recursion
from verifier.progress import Activity, Progress
from verifier.report import json_file, markdown, terminal
from verifier.report.files import report_files
from verifier.report.folder import check_writable, write_atomically, write_folder
from verifier.report.model import Report
from verifier.spark.cache import cache_folder
from verifier.spark.install import Installation, find_spark, java_for
from verifier.spark.jvm import SparkDiedError
from verifier.triage import baseline
from verifier.triage.finding import Status

Job = Callable[[SparkPool, Options], Results]


def run(
    command: str, shared: flags.Shared, job: Job, *, needs_spark: bool = True, writes_reports: bool = True
) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    errors, started = Console(stderr=True, highlight=False), time.monotonic()
    results, warnings = Results(shared.seed, shared.strict), list[str]()
    interrupts = Interrupts()

    def progress(activity: Activity) -> None:
        interrupts.raise_if_lost()
        show(activity)

    try:
        with interrupts, deep_recursion(), progress_on(errors) as show:
            if writes_reports:
                check_writable(shared.out)
            options, installation = _options(shared, progress), _installation(shared, errors, needs_spark=needs_spark)
            results, warnings = replace(results, spark=installation.version), [*filter(None, [installation.warning])]
            with SparkPool(installation, progress) as pool:
                results = _with_baseline_updated(job(pool, options), shared, options)
    except BaseException as error:
        results = _after(error, results, was_interrupted=interrupts.came)
    report = Report.of(results.adding(warnings=warnings), command, round(time.monotonic() - started, 1))
    try:
        report = _publish(report, shared, errors, writes_reports=writes_reports)
    except Exception:
        # Left to Python, this would exit 1, which means a finding.
        traceback.print_exc()
        sys.exit(RunOutcome.ERROR.exit_status)
    sys.exit(report.outcome.exit_status)


def _after(error: BaseException, results: Results, *, was_interrupted: bool) -> Results:
    """What the command had found, with the reason why it ended."""
    if isinstance(error, StoppedError) and error.__cause__:
        results, error = error.results, error.__cause__
    # A library may have turned the interrupt into an error of its own.
    if was_interrupted:
        return replace(results, complete=False).adding(doubts=["The run was interrupted."])
    if isinstance(error, VerifierError):
        return results.adding(errors=[str(error)])
    message = str(error) if isinstance(error, SparkDiedError | OSError) else crash_message(error)
    return replace(results, complete=False).adding(errors=[message])


def _installation(shared: flags.Shared, errors: Console, *, needs_spark: bool) -> Installation:
    installation = find_spark(shared.spark_home)
    if needs_spark:
        java_for(installation)
    if shared.spark_home:
        terminal.say(errors, f"Using Spark {installation.version} from {installation.jars}", "dim")
    return installation


def _options(shared: flags.Shared, progress: Progress) -> Options:
    return Options(
        ansi=(shared.ansi or flags.Mode.both).value,
        conf=flags.settings(shared.conf),
        seed=shared.seed,
        strict=shared.strict,
        baseline=_read_baseline(shared),
        jobs=shared.jobs or min(2, os.cpu_count() or 1),
        bound=shared.bound,
        exhaustive=shared.update_baseline,
        progress=progress,
        replay=("--spark-home", str(shared.spark_home)) if shared.spark_home else (),
        against=_against(shared),
        variables=variables_of(flags.settings(shared.var, "--var")),
    )


def _against(shared: flags.Shared) -> Against | None:
    base, conf = shared.against, flags.settings(shared.against_conf, "--against-conf")
    if base is None and not conf:
        return None
    words = [("--against", str(base))] * (base is not None) + [("--against-conf", f"{k}={v}") for k, v in conf]
    against = Against(conf=conf, own_modes=shared.ansi is None, flags=tuple(word for pair in words for word in pair))
    if base is None:
        return against
    if not base.exists():
        raise VerifierError(f"--against: there is no file or folder {base}.")
    return (
        replace(against, code=base) if base.is_file() else replace(against, installation=find_spark(base, "--against"))
    )


def _read_baseline(shared: flags.Shared) -> tuple[baseline.Known, ...]:
    path = shared.baseline
    if shared.update_baseline and path is None:
        raise VerifierError("--update-baseline needs --baseline FILE.")
    if path is None or (shared.update_baseline and not path.exists()):
        return ()
    if not path.exists():
        raise VerifierError(f"There is no baseline {path}. Make it with --update-baseline.")
    return tuple(baseline.parse(read_text(path), str(path)))


def _with_baseline_updated(results: Results, shared: flags.Shared, options: Options) -> Results:
    if shared.baseline is None or not shared.update_baseline:
        return results
    entries = baseline.updated(options.baseline, results.findings, results.stale)
    write_atomically(shared.baseline, baseline.render(entries))
    known = [replace(f, status=Status.KNOWN) if baseline.belongs_in_baseline(f) else f for f in results.findings]
    return replace(results, findings=known)


def _publish(report: Report, shared: flags.Shared, errors: Console, *, writes_reports: bool) -> Report:
    """Gives the report with any error that came of writing it."""
    # Bad input leaves the last run's reports as they are.
    is_worth_showing = report.has_checked_anything or not report.errors
    folder, failures = shared.out if is_worth_showing and writes_reports else None, list[str]()
    try:
        if folder:
            lock = cache_folder() / "reports.lock"
            foreign = write_folder(folder, report_files(report), lock, git_ignored=folder == flags.DEFAULT_OUT)
            failures += [
                f"{folder / name} was not written by the verifier, so it was left as it is." for name in foreign
            ]
    except (OSError, VerifierError) as error:
        failures.append(f"Cannot write the reports to {folder}: {error}")
        folder = None
    report = replace(report, errors=[*report.errors, *failures])
    if (page := os.environ.get("GITHUB_STEP_SUMMARY")) and writes_reports:
        with contextlib.suppress(OSError), Path(page).open("ab") as file:
            # Earlier commands of the same step count toward its limit.
            summary = markdown.summary(report, markdown.SUMMARY_BYTES - file.tell())
            file.write(summary.encode(errors="backslashreplace"))
    if shared.json:
        sys.stdout.write(json_file.render(report))
    elif is_worth_showing:
        terminal.show(Console(highlight=False), report, folder, verbose=shared.verbose)
    for message in report.errors:
        terminal.say(errors, f"error: {message}", "red")
    return report
