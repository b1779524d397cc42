"""One way to run a case as a real job."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from verifier.ir.case import Case, Settings
from verifier.ir.layout import PLAIN, Layout


@dataclass(frozen=True)
class Variation:
    settings: Settings = ()
    layouts: tuple[tuple[str, Layout], ...] = ()
    """By the table's name."""

    def applied_to(self, case: Case) -> Case:
        """What the user has set stays, since it may be how they avoid a fault."""
        layouts = dict(self.layouts)
        tables = (
            replace(table, layout=layouts.get(table.name, PLAIN).within([column.name for column in table.columns]))
            for table in case.tables
        )
        return replace(case.beneath(self.settings), tables=tuple(tables))

    def simpler(self) -> Iterator[Variation]:
        """The boldest first."""
        if self.layouts:
            yield replace(self, layouts=())
        if self.settings:
            yield replace(self, settings=())
        for i, (table, layout) in enumerate(self.layouts):
            before, after = self.layouts[:i], self.layouts[i + 1 :]
            yield replace(self, layouts=before + after)
            yield from (replace(self, layouts=(*before, (table, plainer), *after)) for plainer in layout.simpler())
        for unneeded in self.settings:
            yield replace(self, settings=tuple(pair for pair in self.settings if pair != unneeded))
