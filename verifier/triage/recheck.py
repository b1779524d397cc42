"""Whether a candidate's mismatch still shows. Minimizing and confirming both ask this."""

from __future__ import annotations

from dataclasses import replace

from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Component
from verifier.oracles.oracle import Mismatch
from verifier.triage.attribution import is_right_under
from verifier.triage.candidate import Candidate
from verifier.triage.cause import cause_of
from verifier.triage.patch import is_also_on


def recheck(candidate: Candidate, comparator: Comparator) -> Mismatch | None:
    """The same mismatch on the first of the comparator's databases that shows it, at least as plainly."""
    wanted, executor, function = candidate.mismatch, comparator.executor, candidate.origin.function
    if function and function.lower() not in executor.case.query.lower():
        return None
    if wanted.oracle.needs_plan:
        wanted.oracle.analyzed_plan(wanted, comparator)  # Raises for a query that makes no sense.
    for index in range(len(executor.databases)):
        found = wanted.oracle.recheck(wanted, comparator, index)
        # Where only a switch told whom to blame, the oracle cannot.
        is_by_switch = candidate.right_under is not None or isinstance(wanted.oracle, JobOracle)
        if found and is_by_switch and wanted.blame not in list(Component) and found.step is None:
            found = replace(found, blame=wanted.blame)
        if found and _is_same(found, wanted) and _is_still_its_own(found, candidate, comparator):
            return found
    return None


def _is_same(found: Mismatch, wanted: Mismatch) -> bool:
    return (
        (found.kind, found.blame, found.error) == (wanted.kind, wanted.blame, wanted.error)
        and found.order_dependent == wanted.order_dependent
        and found.visibility >= wanted.visibility
    )


def _is_still_its_own(found: Mismatch, candidate: Candidate, comparator: Comparator) -> bool:
    if candidate.right_under and not is_right_under(candidate.right_under, found, comparator):
        return False
    if candidate.absent_on and is_also_on(candidate.absent_on, found, comparator, found.index):
        return False
    # A rule that starts to add plan nodes has taken another path, which may have a bug of its own.
    return found.step is None or cause_of(found, comparator).added_nodes <= candidate.cause.added_nodes
