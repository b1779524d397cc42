import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.inputs.pairs import Pair
from verifier.ir.trees import deep_recursion


@pytest.fixture
def prove(spark):
    def answer(before, after, holes=None, assume=(), *, strict=False, **others):
        with deep_recursion():
            pair = Pair("law", before, after, holes=holes, assume=tuple(assume), **others)
            return Prover(spark, Options(strict=strict), Limits()).answer(pair)

    return answer
