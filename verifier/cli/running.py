"""Runs one job: starts and stops Spark, turns whatever happens into a report, and writes that out."""

from __future__ import annotations

import contextlib
import io
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from rich.console import Console

from verifier import __version__
from verifier.checks import stored
from verifier.checks.options import Against, Options, Progress
from verifier.checks.workbench import Workbench
from verifier.cli import flags
from verifier.cli.progress import progress_on
from verifier.errors import VerifierError
from verifier.inputs.settings import variables_of
from verifier.inputs.text import read_text
from verifier.ir.trees import deep_recursion
from verifier.report import baseline, json_file, markdown, terminal
from verifier.report.files import report_files
from verifier.report.folder import check_writable, write_atomically, write_folder
from verifier.report.model import EXIT_STATUS, Report
from verifier.spark.cache import cache_folder
from verifier.spark.install import find_spark, java_for
from verifier.spark.jvm import SparkDiedError

Job = Callable[[Workbench, Options, Report], None]

_STOPS = (signal.SIGINT, signal.SIGTERM)


def run(command: str, shared: flags.Shared, job: Job, *, needs_spark: bool = True) -> NoReturn:
    report = Report(command, __version__, shared.seed, shared.strict)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    errors, started = Console(stderr=True, highlight=False), time.monotonic()
    try:
        _attempt(shared, job, report, errors, needs_spark=needs_spark)
    except VerifierError as error:
        report.errors.append(str(error))
    except (SparkDiedError, OSError) as error:
        report.errors.append(str(error))
        report.complete = False
    except Exception:
        report.errors.append(f"The verifier crashed. Please report this:\n{traceback.format_exc(limit=-12)}")
        report.complete = False
    report.seconds = round(time.monotonic() - started, 1)
    try:
        _publish(report, shared, errors)
    except Exception:
        # Left to Python, this would exit 1, which means a finding.
        traceback.print_exc()
        sys.exit(EXIT_STATUS["error"])
    sys.exit(EXIT_STATUS[report.outcome])


def _attempt(shared: flags.Shared, job: Job, report: Report, errors: Console, *, needs_spark: bool) -> None:
    def interrupt(number: int, frame: object) -> None:
        # The report is still to be written, and a second signal must not cut that short.
        for stop in _STOPS:
            signal.signal(stop, signal.SIG_IGN)
        report.complete = False
        raise KeyboardInterrupt

    def progress(task: str, done: int = 0, total: int | None = None) -> None:
        # Python drops an exception that is raised in a finalizer, and z3's terms run those all the time.
        if not report.complete:
            raise KeyboardInterrupt
        show(task, done, total)

    def unraisable(details: sys.UnraisableHookArgs) -> None:
        if details.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(details)

    sys.unraisablehook = unraisable
    for stop in _STOPS:
        signal.signal(stop, interrupt)
    try:
        with ExitStack() as stack:
            check_writable(shared.out)
            stack.enter_context(deep_recursion())
            show = stack.enter_context(progress_on(errors))
            options = _options(shared, progress)
            installation = find_spark(shared.spark_home)
            if needs_spark:
                java_for(installation)
            report.spark = installation.version
            if shared.spark_home:
                terminal.say(errors, f"Using Spark {installation.version} from {installation.jars}", "dim")
            if installation.warning:
                report.warn(installation.warning)
            job(stack.enter_context(Workbench(installation, progress)), options, report)
            _update_baseline(shared, options, report)
    except BaseException:
        # A library may have turned the interrupt into an error of its own.
        if report.complete:
            raise
    finally:
        for stop in _STOPS:
            signal.signal(stop, signal.SIG_IGN)
    if not report.complete:
        report.doubts.append("The run was interrupted.")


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


def _update_baseline(shared: flags.Shared, options: Options, report: Report) -> None:
    if shared.baseline is not None and shared.update_baseline:
        entries = stored.updated(options.baseline, report)
        write_atomically(shared.baseline, baseline.render(entries))
        for finding in report.findings:
            if finding.status != "fixed" and any(finding.id == entry.id for entry in entries):
                finding.status = "known"


def _publish(report: Report, shared: flags.Shared, errors: Console) -> None:
    # Bad input leaves the last run's reports as they are.
    folder: Path | None = shared.out if (report.has_results or not report.errors) and not report.listing else None
    files = report_files(report)
    try:
        for name in write_folder(folder, files, cache_folder() / "reports.lock") if folder else ():
            report.errors.append(f"{shared.out / name} was not written by the verifier, so it was left as it is.")
    except (OSError, VerifierError) as error:
        report.errors.append(f"Cannot write the reports to {folder}: {error}")
        folder = None
    if (page := os.environ.get("GITHUB_STEP_SUMMARY")) and not report.listing:
        with contextlib.suppress(OSError), Path(page).open("a", encoding="utf-8") as file:
            file.write(markdown.summary(report))
    if shared.json:
        sys.stdout.write(json_file.render(report))
    elif report.has_results or not report.errors:
        terminal.show(Console(highlight=False), report, folder)
    for message in report.errors:
        terminal.say(errors, f"error: {message}", "red")
