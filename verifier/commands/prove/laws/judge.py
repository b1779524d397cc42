"""The verdict on a law at one instance, under any guards."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from verifier.campaign.options import Options
from verifier.commands.proof_result import ProofResult
from verifier.commands.prove.assumptions import ContradictionError
from verifier.commands.prove.laws.analysis import Analyzer
from verifier.commands.prove.laws.claim import Claim
from verifier.commands.prove.laws.instances import Instance
from verifier.commands.prove.laws.posing import Poser
from verifier.commands.prove.laws.trials import Trials
from verifier.commands.prove.sides import AFTER
from verifier.errors import VerifierError
from verifier.inputs.holes import Guards
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.verdict import Verdict
from verifier.smt.prove.prover import Proof, Question
from verifier.smt.prove.solver import Effort

_GLANCE_SECONDS = 2.0
_MANY_TRIES, _FEW_TRIES, _LONG_SEARCHES = 30, 4, 3


class Judge:
    def __init__(self, poser: Poser, options: Options, effort: Effort) -> None:
        self.law, self._analyzer, self._trials = poser.law, Analyzer(poser), Trials(poser, options, effort)
        self._question = Question(effort, options.strict, bound=options.bound, same_answers=True)
        self._glance = replace(self._question, effort=replace(effort, seconds=min(effort.seconds, _GLANCE_SECONDS)))
        self._failed_searches = 0
        self._modes = options.modes
        self.analysis = cache(self._analysis)
        self._proof = cache(self._prove)
        self.objection = cache(self._objection)

    def _analysis(self, instance: Instance) -> Claim | VerifierError:
        """An error where a side or an assumption does not analyze, or the assumptions cannot hold."""
        if (twin := self.twin(instance)) != instance:
            return self.analysis(twin)
        try:
            claim = self._analyzer.claim(instance)
        except DoesNotAnalyzeError as error:
            return error
        if claim.meeting_conditions(self.law.guards, self._question) is None:
            return ContradictionError([*sorted(map(str, self.law.guards)), *(text for text, _ in self.law.conditions)])
        return claim

    def twin(self, instance: Instance) -> Instance:
        """The first ANSI mode stands for the other where Spark coerces nothing, and no operator has a mode."""
        first = replace(instance, mode=self._modes[0])
        if instance == first or not isinstance(claim := self.analysis(first), Claim):
            return instance
        return first if claim.is_parametric else instance

    def applies(self, instance: Instance) -> bool:
        """Whether the law says anything about it."""
        found = self.analysis(instance)
        return isinstance(found, Claim) or (isinstance(found, DoesNotAnalyzeError) and found.side == AFTER)

    def proof(self, instance: Instance, guards: Guards, *, glance: bool = False) -> Proof:
        return self._proof(self.twin(instance), guards, glance)

    def _prove(self, instance: Instance, guards: Guards, glance: bool) -> Proof:
        claim, question = self.analysis(instance), self._glance if glance else self._question
        if not isinstance(claim, Claim):
            return Proof(Verdict.UNKNOWN, reason=str(claim))
        if guards != self.law.guards and claim.meeting_conditions(guards, question) is None:
            return Proof(Verdict.UNKNOWN, reason="the assumptions cannot all hold")
        return claim.proof(guards, question)

    def _objection(self, instance: Instance, guards: Guards, thorough: bool) -> ProofResult | None:
        """To a law that is proved."""
        claim = self.analysis(instance)
        assert isinstance(claim, Claim)
        return self._trials.objection(instance, claim, guards, self._question, thorough=thorough)

    def refutation(self, instance: Instance, guards: Guards) -> ProofResult | None:
        """Of a law that is not proved. After a few searches in vain, the others are short."""
        claim = self.analysis(instance)
        if isinstance(claim, Claim):
            tries = _MANY_TRIES if self._failed_searches < _LONG_SEARCHES else _FEW_TRIES
            result = self._trials.refutation(instance, claim, guards, self._glance, tries)
        else:
            result = self._trials.plain(instance, self._analyzer.sites(instance), guards)
        is_refuted = result is not None and result.verdict is Verdict.REFUTED
        self._failed_searches += not is_refuted
        return result if is_refuted else None
