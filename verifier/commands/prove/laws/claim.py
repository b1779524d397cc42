"""A law at one instance as Spark analyzes it, holes and all. z3 alone can then be asked about any guards."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from verifier.commands.prove.doubts import evaluated_early
from verifier.commands.prove.laws.fillings import Site
from verifier.commands.prove.laws.instances import is_parametric
from verifier.commands.prove.laws.law import Law, Matching
from verifier.inputs.holes import Guard, Guards, Property, is_deterministic
from verifier.ir.case import Database
from verifier.ir.trees import HOLE, Expr, Plan, expr
from verifier.ir.verdict import Verdict
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.bounded import vacuity
from verifier.smt.prove.prover import Proof, Question, find, prove

_EXPOSED = "Spark does not evaluate {} ahead of its turn, as it may in folding a constant or sharing a subexpression"


@dataclass(frozen=True)
class Claim:
    law: Law
    before: Plan
    after: Plan
    constraints: Constraints
    sites: Mapping[str, Site]
    assumed_tables: Sequence[str]
    """Those that the law's conditions are about."""
    deterministic_in_before: Guards
    """Spark takes no other BEFORE."""
    deterministic_in_after: Collection[str]

    @cached_property
    def is_parametric(self) -> bool:
        conditions = (c.tree for own in self.constraints.conditions.values() for c in own)
        return is_parametric([self.before, self.after], list(conditions))

    def proof(self, guards: Guards, question: Question) -> Proof:
        guards |= self.deterministic_in_before
        varying = [name for name in self.law.holes if not is_deterministic(name, guards)]
        if refused := next((name for name in varying if name in self.deterministic_in_after), None):
            return Proof(Verdict.UNKNOWN, reason=f"Spark does not take AFTER if {refused} is nondeterministic")
        if (exposed := self._exposed(guards)) and question.keep_errors:
            return Proof(Verdict.UNKNOWN, reason=f"it holds only if {exposed[0]}")
        question = replace(question, constraints=self._constraints(guards))
        before, failures = self.before.transformed(partial(self._guarded, guards, {})), []
        for matching in self.law.matchings(varying)[0]:
            proof = prove(before, self.after.transformed(partial(self._guarded, guards, matching)), question)
            if proof.verdict.passes:
                return replace(proof, assumptions=(*proof.assumptions, *exposed))
            failures.append(proof)
            if not proof.witnesses:
                break
        return failures[0]

    def _exposed(self, guards: Guards) -> list[str]:
        """An assumption for each hole that may raise, and that only BEFORE keeps behind a CASE or an IF."""
        old, new = ({e.fields["hole"] for e in evaluated_early(p) if e.op == HOLE} for p in (self.before, self.after))
        exposed = (name for name in sorted(new - old) if Guard(Property.NEVER_RAISES, name) not in guards)
        return [_EXPOSED.format(name) for name in exposed]

    def meeting_conditions(self, guards: Guards, question: Question) -> tuple[Database, ...] | None:
        """Rows and values of the holes for which all is as assumed. None if there are none."""
        constraints, found = self._constraints(guards | self.deterministic_in_before), tuple[Database, ...]()
        for table in self.assumed_tables:
            if (rows := find(partial(vacuity.filled, constraints, table, 1), question.effort)) is None:
                return None
            found += rows
        return found

    def _constraints(self, guards: Guards) -> Constraints:
        change = partial(self._guarded, guards, None)
        conditions = {
            table: [replace(condition, tree=condition.tree.transformed(change)) for condition in own]
            for table, own in self.constraints.conditions.items()
        }
        return replace(self.constraints, conditions=conditions)

    def _guarded(self, guards: Guards, matching: Matching | None, node: Expr) -> Expr:
        """With no `matching`, it stands in a condition, which evaluates nothing."""
        if node.op != HOLE:
            return node
        name, written = node.fields["hole"], int(node.fields["occurrence"])
        occurrence = 0 if is_deterministic(name, guards) else (matching or {}).get((name, written), written)
        fields = {"hole": name, "occurrence": str(occurrence)}
        fields |= {guard.property.value: "true" for guard in guards if guard.hole == name}
        fields |= {"place": f"{name} {occurrence}"} if occurrence and matching is not None else {}
        fields |= {"readsRowNumber": "true"} if self.sites[name].column else {}
        return expr(HOLE, node.type, node.args, fields, name=name)
