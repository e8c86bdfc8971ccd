"""All that is said of a study, or of judgements from elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from annotation.analysis import tables
from annotation.analysis.figures import PLOTS
from annotation.analysis.methods import describe_analysis
from annotation.analysis.notes import NOT_GIVEN
from annotation.analysis.results import Result
from annotation.analysis.summary import summarise
from annotation.analysis.tables import SIMULATED, parts_of, tables_of_task
from annotation.stats.measures import LeftOut
from workspace.core.errors import InputError
from workspace.core.phrasing import suggestion
from workspace.tables.formats import as_document, as_markdown, json_bytes, write_markdown
from workspace.tables.table import Table


@dataclass(frozen=True)
class Section:
    """One task and criterion on a page, where what its tables have in common is said once."""

    result: Result
    tables: dict[str, Table]  # by name, those that have rows
    left_out: list[str]  # each statistic that the design or the data don't give, with the reason

    @classmethod
    def of(cls, result: Result) -> Self:
        made = {name: part(result) for name, part in parts_of(result.statistics.kind).items()}
        reasons = [note for table in made.values() for note in table.notes if note.startswith(NOT_GIVEN)]
        kept = {
            name: table.without_notes([*result.notes, *reasons]) for name, table in made.items() if table.rows
        }
        return cls(result, kept, [reason.removeprefix(NOT_GIVEN) for reason in reasons])

    @property
    def plots(self) -> dict[str, str]:
        """Those that can be drawn, with what they show."""
        kind, shown = self.result.statistics.kind, {}
        if self.result.tally.answers:
            shown["shares"] = "the answers for each system, with all conditions pooled"
        if f"{kind}-scores" in self.tables and self.result.statistics.is_fitted:
            shown["scores"] = f"each system's {self.result.statistics.measure.words}, by condition"
        return shown


@dataclass(frozen=True)
class Report:
    title: str
    results: Sequence[Result]  # one for each task and criterion
    simulated: bool = False
    design: str = ""  # what the methods paragraph opens with

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(of.statistics.kind for of in self.results))

    @property
    def names(self) -> list[str]:
        return [*(name for kind in self.kinds for name in tables_of_task(kind)), "counts"]

    def table(self, name: str) -> Table:
        """With one task, "pairs" will do for "ranking-pairs"."""
        name = (
            f"{self.kinds[0]}-{name}"
            if len(self.kinds) == 1 and f"{self.kinds[0]}-{name}" in self.names
            else name
        )
        if name not in self.names:
            raise InputError(f'There is no table "{name}". {suggestion(name, self.names)}')
        if name == "counts":
            return self._marked(tables.counts(self.results))
        kind = name.partition("-")[0]
        own = [of for of in self.results if of.statistics.kind == kind]
        return self._marked(tables.stacked(own, parts_of(kind)[name]))

    def result(self, criterion: str | None) -> Result | None:
        """Of a report on one task."""
        named = {of.criterion: of for of in self.results}
        if criterion and criterion not in named:
            raise InputError(f'There is no criterion "{criterion}". {suggestion(criterion, named)}')
        return named.get(criterion or "")

    def file_name(self, of: Result) -> str:
        """Several criteria are numbered, as their names may be anything."""
        own = [other.criterion for other in self.results if other.statistics.kind == of.statistics.kind]
        return of.statistics.kind + (f"-{own.index(of.criterion) + 1}" if len(own) > 1 else "")

    def frame(self, name: str) -> Any:
        """A table as a pandas DataFrame."""
        from pandas import DataFrame

        header, *rows = self.table(name).flat()
        return DataFrame(rows, columns=header)

    def _marked(self, table: Table) -> Table:
        return tables.as_simulated(table) if self.simulated else table

    @cached_property
    def sections(self) -> list[Section]:
        return [Section.of(result) for result in self.results]

    @property
    def left_out(self) -> list[str]:
        return [f"{one.result.title}: {reason}" for one in self.sections for reason in one.left_out]

    @property
    def summary(self) -> list[str]:
        """Paragraphs."""
        return ([SIMULATED] if self.simulated else []) + [summarise(of) for of in self.results]

    @property
    def methods(self) -> str:
        mark = SIMULATED if self.simulated else ""
        return " ".join(filter(None, [mark, self.design, describe_analysis(self.results)]))

    def figure(self, plot: str | None = None, file_format: str = "svg", of: Result | None = None) -> bytes:
        """`of` is one of the results, and is needed if there are several.

        By default the shares are drawn, or the scores where the answers are not a few fixed ones.
        """
        if plot and plot not in PLOTS:
            raise InputError(f'There is no plot "{plot}". {suggestion(plot, PLOTS)}')
        if of is None and len(self.results) > 1:
            raise InputError("A figure shows one task and one criterion. Name it.")
        of = of or self.results[0]
        plot = plot or ("shares" if of.tally.answers else "scores")
        mark = "SIMULATED SUBJECTS. " if self.simulated else ""
        try:
            return PLOTS[plot](of, mark + (of.question or of.title), file_format)
        except LeftOut as reason:
            raise InputError(f"The {plot} can't be drawn, because {reason}.") from reason

    def as_markdown(self) -> bytes:
        lines = [f"# {as_markdown(self.title)}", "## Summary", *map(as_markdown, self.summary)]
        for section in self.sections:
            lines += [f"## {as_markdown(section.result.title)}", *map(as_markdown, section.result.notes)]
            lines += [write_markdown(table).decode().strip() for table in section.tables.values()]
            lines += [as_markdown(NOT_GIVEN + reason) for reason in section.left_out]
        return ("\n\n".join([*lines, "## Methods", as_markdown(self.methods)]) + "\n").encode()

    def as_json(self) -> bytes:
        counts = self.table("counts")
        return json_bytes(
            {
                "title": self.title,
                "simulated": self.simulated,
                "summary": self.summary,
                "methods": self.methods,
                "notes": counts.notes,
                "left_out": self.left_out,
                "counts": counts.records(),
                "tables": {name: as_document(self.table(name)) for name in self.names if name != "counts"},
            }
        )


REPORT_FORMATS: dict[str, Callable[[Report], bytes]] = {
    "markdown": Report.as_markdown,
    "json": Report.as_json,
}
