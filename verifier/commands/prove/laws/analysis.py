"""Has Spark analyze a law with its holes still open."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from verifier.commands.prove.laws.claim import Claim
from verifier.commands.prove.laws.fillings import Filling, Site, braced
from verifier.commands.prove.laws.instances import Instance
from verifier.commands.prove.laws.posing import WITH_HOLES, Poser
from verifier.commands.prove.runs import PairRuns
from verifier.commands.prove.sides import AFTER, BEFORE, naming
from verifier.commands.prove.task import Task
from verifier.inputs.holes import Guard, Guards, Hole, Property, is_deterministic
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.trees import HOLE, Expr, Plan
from verifier.ir.types import quoted
from verifier.smt.encode.constraints import Constraints
from verifier.spark.executor import Executor


def _unwrapped(node: Expr) -> Expr:
    """The bridge keeps a hole's type in its first child, and its arguments under the second."""
    return node.with_args(node.args[1].args) if node.op == HOLE else node


class Analyzer:
    """Asks Spark what it takes in each hole, once, and then for the law at each instance."""

    def __init__(self, poser: Poser) -> None:
        self._poser, self._law = poser, poser.law
        self._fixed: tuple[Guards, set[str]] | None = None

    def claim(self, instance: Instance) -> Claim:
        """Raises DoesNotAnalyzeError."""
        if self._fixed is None:
            task = self._task(instance, {})
            self._find_scopes(instance, [self._analyzed(task, side) for side in (BEFORE, AFTER)])
            self._fixed = self._find_determinism(instance)
        law, (in_before, in_after) = self._law, self._fixed
        varying = [name for name in law.holes if not is_deterministic(name, law.guards | in_before)]
        try:
            task, trees, constraints = self._exported(instance, varying, apart=True)
        except DoesNotAnalyzeError:
            # To Spark, two occurrences are two expressions. A GROUP BY needs them to be one.
            task, trees, constraints = self._exported(instance, varying, apart=False)
        conditions = [c.tree for own in constraints.conditions.values() for c in own]
        nodes = {
            BEFORE: trees[0].nodes(),
            AFTER: trees[1].nodes(),
            "an assumption": (e for c in conditions for e in c.walk()),
        }
        holes = [(where, e) for where, found in nodes.items() for e in found if e.op == HOLE]
        self._check_arguments(instance, holes)
        sites = {name: self._site(hole, instance, [e for _, e in holes]) for name, hole in law.holes.items()}
        return Claim(law, *trees, constraints, sites, list(task.assumptions), in_before, in_after)

    def _exported(
        self, instance: Instance, varying: Collection[str], *, apart: bool
    ) -> tuple[Task, tuple[Plan, Plan], Constraints]:
        task = self._task(instance, {}, varying, apart=apart)
        with PairRuns(self._poser.spark, task, WITH_HOLES) as runs:
            before, after, *others = (tree.transformed(_unwrapped) for tree in (*runs.trees, *runs.constraint_trees))
            return task, (before, after), runs.admissible.for_proofs(others, everything=True)

    def sites(self, instance: Instance) -> dict[str, Site]:
        """Where there is no claim, since AFTER does not analyze."""
        return {name: self._site(hole, instance, []) for name, hole in self._law.holes.items()}

    def _site(self, hole: Hole, instance: Instance, nodes: Sequence[Expr]) -> Site:
        poser, is_local = self._poser, self._law.is_local(hole)
        arguments = tuple(poser.type(type, instance) for type in hole.parameters)
        if poser.scopes.get(hole.name):
            arguments = next((tuple(a.type for a in e.args) for e in nodes if e.fields["hole"] == hole.name), ())
        column = poser.fresh(hole.name) if is_local else None
        return Site(hole, poser.type(hole.result, instance), arguments, column, self._law.is_conditioned(hole))

    def _check_arguments(self, instance: Instance, holes: Sequence[tuple[str, Expr]]) -> None:
        for side, node in holes:
            hole = self._law.holes[node.fields["hole"]]
            for arg, declared in zip(node.args, hole.parameters, strict=False):
                if arg.type != (wanted := self._poser.type(declared, instance)):
                    reason = f"{hole.name} takes {wanted.sql}, and is given {arg.type.sql}. Cast the argument."
                    raise DoesNotAnalyzeError(reason, "DATATYPE_MISMATCH", side)

    def _task(
        self, instance: Instance, extra: Mapping[str, str], varying: Collection[str] = (), *, apart: bool = False
    ) -> Task:
        """With an `extra` argument for some holes, to see if Spark takes that there. Occurrence 0 is deterministic."""
        poser, law, fillings = self._poser, self._law, {}
        for name, hole in law.holes.items():
            count = len(hole.parameters or poser.scopes.get(name, ()))
            row = (poser.row_number,) * (law.is_local(hole) and Guard(Property.FOLDABLE, name) not in law.guards)
            args = [quoted(column.name) for column in row] or [f"{{{i}}}" for i in range(count)]
            type = braced(poser.type(hole.result, instance).sql)
            rest = "".join(f", {arg}" for arg in (*args, *([extra[name]] if name in extra else [])))
            seeds = ["{seed}", *range(1, max(law.before.occurrences[name], 1) + 1 if name in varying else 0)]
            written = [f"verifier_hole('{name}', {seed}, CAST(NULL AS {type}){rest})" for seed in seeds]
            fillings[name] = Filling(written[0], row, tuple(written[1:]))

        def numbering(side: str, hole: Hole, occurrence: int) -> int:
            return (occurrence if apart else 1) if hole.name in varying else 0

        return poser.task(instance, fillings, numbering, WITH_HOLES, with_conditions=not extra)

    def _analyzed(self, task: Task, side: str) -> Plan:
        case = task.before if side == BEFORE else task.after
        with naming(side), Executor(self._poser.spark, case, [], WITH_HOLES) as executor:
            return executor.tree

    def _takes(self, instance: Instance, extra: Mapping[str, str], *sides: str) -> bool:
        with suppress(DoesNotAnalyzeError):
            task = self._task(instance, extra)
            for side in sides:
                self._analyzed(task, side)
            return True
        return False

    def _find_scopes(self, instance: Instance, trees: Sequence[Plan]) -> None:
        """A hole in a query may read each column that all of its places see. Spark is asked about each name."""
        law = self._law
        names = dict.fromkeys(c.fields["name"] for tree in trees for node in tree.walk() for c in node.output)
        plain = [quoted(name) for name in names if name != self._poser.row_number.name]
        qualifiers = dict.fromkeys(qualifier for side in law.sides for qualifier in side.qualifiers)
        # Only in a subquery can one name mean two columns.
        may_be_hidden = any(e.plans for tree in trees for e in tree.nodes())

        def spellings(hole: str, name: str) -> Iterator[str]:
            for column in (name, *(f"{qualifier}.{name}" for qualifier in qualifiers)):
                if self._takes(instance, {hole: braced(column)}, BEFORE, AFTER):
                    yield column
                    if column == name and not may_be_hidden:
                        return

        for hole in filter(law.has_scope, law.holes.values()):
            self._poser.scopes[hole.name] = [column for name in plain for column in spellings(hole.name, name)]

    def _find_determinism(self, instance: Instance) -> tuple[Guards, set[str]]:
        """Spark refuses a nondeterministic expression in some places, such as a join's condition."""
        open_ = [name for name in self._law.holes if not is_deterministic(name, self._law.guards)]
        if self._takes(instance, dict.fromkeys(open_, "rand(1)"), BEFORE, AFTER):
            return frozenset(), set()
        in_before = [name for name in open_ if not self._takes(instance, {name: "rand(1)"}, BEFORE)]
        in_after = {name for name in open_ if not self._takes(instance, {name: "rand(1)"}, AFTER)}
        return frozenset(Guard(Property.DETERMINISTIC, name) for name in in_before), in_after
