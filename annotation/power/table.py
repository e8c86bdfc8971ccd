"""What a study can detect and will cost: the table of `study power`, and the design check's lines."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotation.analysis.notes import attempting
from annotation.checks.design_check import Finding, Level
from annotation.design.grid import Grid
from annotation.power.assumptions import OPENING_MINUTES, SECONDS_PER_TEXT, Assumptions
from annotation.power.simulate import QUICK, THOROUGH, Simulation, subjects_for
from annotation.spec.seat_plan import plan_seat
from annotation.spec.study import StudySpec, TaskSpec
from annotation.stats.measures import LeftOut
from annotation.stats.raters import RATERS
from annotation.tasks.base.statistics import statistics_class
from workspace.core.phrasing import counted, rounded
from workspace.tables.table import Table, Value, columns


@dataclass(frozen=True)
class Plan:
    spec: StudySpec
    task: TaskSpec
    grid: Grid
    assumed: Assumptions
    seconds_per_text: float
    source_seconds: float = 0
    pilot: str = ""  # where some assumptions come from

    @property
    def subjects(self) -> int:
        return self.assumed.subjects or self.task.subjects

    @property
    def minutes(self) -> float:
        """For one subject."""
        trials = plan_seat(self.spec, self.task, self.grid, 0).trials
        more = SECONDS_PER_TEXT * len(trials[0]) * (len(self.task.criterion_names) - 1) + self.source_seconds
        seconds = sum(self.assumed.seconds or len(trial) * self.seconds_per_text + more for trial in trials)
        return OPENING_MINUTES + seconds / 60

    def cost(self, subjects: int) -> float:
        return rounded(
            subjects * self.minutes / 60 * self.assumed.hourly_pay * (1 + self.assumed.fee / 100), 2
        )

    def simulation(self, most_judgements: int) -> Simulation:
        return Simulation(self.spec, self.task, self.grid, self.subjects, self.assumed, most_judgements)

    def row(self, case: str, subjects: int, difference: float | None, power: float | None) -> list[Value]:
        figures = [rounded(self.minutes, 1), round(subjects * self.minutes), self.cost(subjects)]
        return [self.task.kind, case, subjects, difference, power and rounded(power, 1), *figures]

    def say_detectable(self, simulation: Simulation, least: float | None) -> str:
        who, chance = (
            f"{self.task.rules.title}, with {counted(self.subjects, 'subject')}",
            f"{self.assumed.power:g}%",
        )
        if least is None:
            return f"{who}: no difference between two systems has a chance of {chance} of being found."
        return (
            f"{who}: two systems that differ by {simulation.described(least)} "
            f"are told apart {chance} of the time."
        )

    def say_cost(self, subjects: int) -> str:
        fee = f" and a fee of {self.assumed.fee:g}%" if self.assumed.fee else ""
        return (
            f"The task takes about {self.minutes:,.0f} minutes each, and costs {self.cost(subjects):,.2f} "
            f"in all, at {self.assumed.hourly_pay:g} an hour{fee}."
        )

    def say_needed(self, simulation: Simulation, subjects: int, power: float) -> str:
        gap = simulation.described(self.assumed.difference)
        if power < self.assumed.power:
            return f"Even {counted(subjects, 'subject')} find {gap} only {power:.0f}% of the time. Add items."
        return f"To find {gap}, it needs {counted(subjects, 'subject')}. {self.say_cost(subjects)}"

    def say_assumed(self, simulation: Simulation) -> str:
        assumed = self.assumed
        common = f"{assumed.subject_sd:g} for subjects, {assumed.item_sd:g} for items, "
        return (
            f"This is for {RATERS[simulation.raters]}, from the seat plan, with deviations in logits of "
            f"{'' if statistics_class(self.task.kind).side_by_side else common}"
            f"{assumed.subject_by_system_sd:g} for subject by system and "
            f"{assumed.item_by_system_sd:g} for item by "
            f"system. {self.pilot or 'No pilot was used.'}"
        )


def power_table(plans: list[Plan]) -> Table:
    rows: list[list[Value]] = []
    notes: list[str] = []
    for plan in plans:
        known = len(rows)
        with attempting(f"the power of {plan.task.kind}", notes):
            simulation, asked = plan.simulation(THOROUGH), plan.assumed.difference
            least = simulation.detectable()
            rows.append(plan.row("detectable", plan.subjects, least, least and simulation.power(least)))
            notes.append(f"{plan.say_detectable(simulation, least)} {plan.say_cost(plan.subjects)}")
            rows.append(plan.row("planned", plan.subjects, asked, simulation.power(asked)))
            subjects, power = subjects_for(plan.spec, plan.task, plan.grid, plan.assumed)
            rows.append(
                plan.row("needed" if power >= plan.assumed.power else "most tried", subjects, asked, power)
            )
            notes[-1] += f" {plan.say_needed(simulation, subjects, power)} {plan.say_assumed(simulation)}"
        if len(rows) == known:
            rows.append(plan.row("planned", plan.subjects, None, None))
    header = columns("task", "case", "subjects", "difference", "power", "minutes_each", "minutes", "cost")
    return Table("Power to tell two systems apart, after Holm's correction", header, rows, notes)


def power_findings(plans: list[Plan]) -> Iterator[Finding]:
    for plan in plans:
        try:
            simulation = plan.simulation(QUICK)
        except LeftOut as reason:
            yield Finding(
                Level.OK,
                "Power",
                f"{plan.task.rules.title}: not simulated here, as {reason}. {plan.say_cost(plan.subjects)}",
            )
        else:
            least = simulation.detectable()
            said = (
                f"{plan.say_detectable(simulation, least)} {plan.say_cost(plan.subjects)} "
                f"{plan.say_assumed(simulation)}"
            )
            yield Finding(Level.OK if least else Level.WARN, "Power", said)
