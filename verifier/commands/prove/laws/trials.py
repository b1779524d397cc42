"""A law with real SQL in its holes, as an ordinary pair. Only this can refute a law."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

from verifier.campaign.options import Options, mode_name
from verifier.commands.proof_result import Counterexample, ProofResult
from verifier.commands.prove.assumptions import ContradictionError
from verifier.commands.prove.decision import Decision
from verifier.commands.prove.laws.claim import Claim
from verifier.commands.prove.laws.fillings import Filling, Fillings, Site, choices
from verifier.commands.prove.laws.instances import Instance
from verifier.commands.prove.laws.law import Matching
from verifier.commands.prove.laws.posing import Poser
from verifier.commands.prove.rejection import answer_on_no_rows, rejected
from verifier.commands.prove.runs import PairRuns
from verifier.commands.prove.sides import AFTER, BEFORE
from verifier.inputs.holes import Guard, Guards, Hole, Property, is_deterministic
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.case import Database
from verifier.ir.verdict import Verdict
from verifier.smt.prove.prover import Question
from verifier.smt.prove.solver import Effort

_FOR_ONE_BEHAVIOUR, _PLAIN_TRIES = 6, 5
_NO_FILLING = "no SQL was found for the holes that meets the assumptions, so Spark could not test the proof"


class Trials:
    def __init__(self, poser: Poser, options: Options, effort: Effort) -> None:
        self._poser, self._law, self._options, self._effort = poser, poser.law, options, effort

    def refutation(
        self, instance: Instance, claim: Claim, guards: Guards, question: Question, tries: int
    ) -> ProofResult | None:
        """Starts with the fewest holes that raise or are nondeterministic for which the proof fails."""
        return self._first_refuted(instance, claim.sites, islice(self._suspects(claim, guards, question), tries))

    def objection(
        self, instance: Instance, claim: Claim, guards: Guards, question: Question, *, thorough: bool
    ) -> ProofResult | None:
        """Spark's runs, and the prover's doubts, on a law that is proved. `thorough` adds errors and `rand`."""
        witnesses = claim.meeting_conditions(guards, question) or ()
        plain = choices(claim.sites, guards, frozenset(), witnesses)
        result = self._first_decided(instance, claim.sites, islice(plain, _PLAIN_TRIES))
        if result is None:
            return ProofResult("", Verdict.UNKNOWN, reason=_NO_FILLING)
        if not result or not thorough:
            return None if result else result
        freedoms = _freedoms(claim, guards)
        # A hole with nothing to read would raise on every row.
        readers = [name for name, site in claim.sites.items() if site.reads_rows(guards)]
        raising = frozenset(g for g in freedoms if g.property is Property.NEVER_RAISES and g.hole in readers)
        with_errors = partial(self._with_errors, instance, claim, guards, witnesses=witnesses)
        if raising and (objection := with_errors(raising)) is not None:
            return next(filter(_refutes, (with_errors(frozenset([one])) for one in sorted(raising))), objection)
        varying = frozenset(guard for guard in freedoms if guard.property is Property.DETERMINISTIC)
        fillings = choices(claim.sites, guards, varying, witnesses, general=True)
        # An ordinary pair matches calls by their order alone, so its `unknown` says nothing here.
        result = self.result(instance, claim.sites, next(fillings)) if varying else None
        return result if _refutes(result) else None

    def _with_errors(
        self, instance: Instance, claim: Claim, guards: Guards, raising: Guards, witnesses: Sequence[Database]
    ) -> ProofResult | None:
        fillings = choices(claim.sites, guards, raising, witnesses, general=True)
        result = self._first_decided(instance, claim.sites, islice(fillings, _PLAIN_TRIES))
        return None if result else result

    def plain(self, instance: Instance, sites: Mapping[str, Site], guards: Guards) -> ProofResult | None:
        return self._first_decided(instance, sites, islice(choices(sites, guards, frozenset(), ()), _PLAIN_TRIES))

    def _suspects(self, claim: Claim, guards: Guards, question: Question) -> Iterator[Fillings]:
        freedoms = _freedoms(claim, guards)
        few = (frozenset(chosen) for size in (0, 1, 2) for chosen in combinations(freedoms, size))
        for broken in dict.fromkeys([*few, frozenset(freedoms)]):
            proof = claim.proof(guards | (frozenset(freedoms) - broken), question)
            if not proof.verdict.passes:
                yield from islice(choices(claim.sites, guards, broken, proof.witnesses), _FOR_ONE_BEHAVIOUR)
            if proof.timed_out:
                return  # So would each further question.

    def _first_decided(
        self, instance: Instance, sites: Mapping[str, Site], tried: Iterator[Fillings]
    ) -> ProofResult | None:
        """A filling may break an assumption, or make the pair an empty one. Then the next is tried."""
        undecided = None
        for fillings in tried:
            result = self.result(instance, sites, fillings)
            if result is not None and result.verdict is not Verdict.UNKNOWN:
                return result
            undecided = result if undecided is None else undecided
        return undecided

    def _first_refuted(
        self, instance: Instance, sites: Mapping[str, Site], tried: Iterator[Fillings]
    ) -> ProofResult | None:
        for fillings in tried:
            if _refutes(result := self.result(instance, sites, fillings)):
                return result
            # Copies of one seeded call keep in step. With seeds of their own, each matching must fail.
            varying = [name for name, filling in fillings.items() if "{seed}" in filling.template]
            matchings, are_all = self._law.matchings(varying)
            if are_all and any(self._law.before.occurrences[name] > 1 for name in varying):
                result = self.result(instance, sites, fillings, matchings[0])
                if _refutes(result) and all(_refutes(self.result(instance, sites, fillings, m)) for m in matchings[1:]):
                    return result
        return None

    def result(
        self, instance: Instance, sites: Mapping[str, Site], fillings: Fillings, matching: Matching | None = None
    ) -> ProofResult | None:
        """None if the fillings give no BEFORE, or cannot meet the assumptions. With a `matching`, seeds differ."""
        names, spark = list(self._law.holes), self._poser.spark

        def seed(side: str, hole: Hole, occurrence: int) -> int:
            if matching is None:
                occurrence = 1
            elif side == AFTER:
                occurrence = matching.get((hole.name, occurrence), occurrence)
            return 1 + names.index(hole.name) + len(names) * (occurrence - 1)

        try:
            task = self._poser.task(instance, fillings, seed)
            try:
                with PairRuns(spark, task) as runs:
                    result = Decision(runs, self._options, self._effort).result()
            except DoesNotAnalyzeError as error:
                if error.side != AFTER:
                    raise
                result = rejected(task.before, answer_on_no_rows(spark, task.before), error, mode_name(instance.mode))
        except (DoesNotAnalyzeError, ContradictionError):
            return None
        if result.counterexample is None:
            return result
        holes = dict(self._shown(site, fillings[name], seed(BEFORE, site.hole, 1)) for name, site in sites.items())
        notes = ("Each place where a hole stands has a seed of its own.",) * (matching is not None)
        counterexample = _with_holes(result.counterexample, dict(instance.types), holes)
        return replace(result, counterexample=counterexample, notes=result.notes + notes)

    def _shown(self, site: Site, filling: Filling, seed: int) -> tuple[str, str]:
        parameters = [f"v{i}" for i in range(1, len(site.hole.parameters) + 1)]
        head = site.hole.name + (f"({', '.join(parameters)})" if parameters else "")
        return head, filling.template.format(*(parameters or self._poser.scopes.get(site.hole.name, ())), seed=seed)


def _with_holes(found: Counterexample, types: Mapping[str, str], holes: Mapping[str, str]) -> Counterexample:
    def is_news(part: tuple[str, str]) -> bool:
        """What goes on inside a filling is not."""
        return not any(part[0] in sql and sql not in (part[0], f"({part[0]})") for sql in holes.values())

    before, after = (tuple(filter(is_news, values)) for values in (found.before_values, found.after_values))
    return replace(found, types=types, holes=holes, before_values=before, after_values=after)


def _freedoms(claim: Claim, guards: Guards) -> list[Guard]:
    """The guards that a filling may break."""
    guards |= claim.deterministic_in_before
    raising = [Guard(Property.NEVER_RAISES, name) for name in claim.sites]
    varying = [Guard(Property.DETERMINISTIC, name) for name in claim.sites if not is_deterministic(name, guards)]
    return [guard for guard in raising if guard not in guards] + varying


def _refutes(result: ProofResult | None) -> bool:
    return result is not None and result.verdict is Verdict.REFUTED
