"""A nondeterministic result must still be a possible one. Nothing here needs Spark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.oracles.compare.outcomes import same_rows
from verifier.oracles.compare.tolerance import Tolerance
from verifier.spark.outcomes import Outcome


def breaks_what_stays(samples: Sequence[Outcome], actual: Outcome, tolerance: Tolerance) -> bool:
    """Whether it differs in what each sample of the right answers has alike: their size, or one of their columns."""
    if any(sample.result is None for sample in samples):
        return False
    if len({sample.result.size for sample in (*samples, actual) if sample.result}) > 1:
        return len({sample.result.size for sample in samples if sample.result}) == 1
    for position in range(len(actual.types)):
        first, *others = (_column(sample, position) for sample in samples)
        for ordered in {False, tolerance.ordered}:
            stays = all(same_rows(first, other, tolerance, ordered=ordered) for other in others)
            if stays and not same_rows(first, _column(actual, position), tolerance, ordered=ordered):
                return True
    return False


def _column(outcome: Outcome, position: int) -> Outcome:
    assert outcome.result is not None
    return replace(outcome, types=(outcome.types[position],), result=outcome.result.column(position))
