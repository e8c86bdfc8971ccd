"""How a study is going."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from annotation.models import Study
from annotation.reports.subjects import subjects_in, tenths, with_conduct
from annotation.spec.quality import FLAGS
from annotation.subjects.admission import seats_by_answer
from annotation.subjects.seating import idle_since
from workspace.core.phrasing import rounded
from workspace.tables.table import Table, Value, columns

MOST_LISTED = 200


@dataclass(frozen=True)
class Watch:
    tables: list[Table]
    notable: list[Any]  # subjects with a flag, or who dropped out or don't count; each has its `state`
    unlisted: int  # how many more of those there are
    to_erase: int  # who withdrew, and whose data are still stored


def watch(study: Study) -> Watch:
    subjects, since = with_conduct(study, subjects_in(study)), idle_since(study)
    taken_at = {subject.seat_id: subject.consented_at for subject in subjects}  # by its latest subject
    for one in subjects:
        one.state = one.status
        if one.status == "unfinished":
            gone = one.active_at <= since or one.active_at < taken_at[one.seat_id]
            one.state = "dropped out" if gone else "working"
            one.state += ", seat taken over" if one.consented_at < taken_at[one.seat_id] else ""
    notable = [one for one in subjects if one.flags or one.state not in ("counted", "working")]
    notable.sort(key=lambda one: not one.flags)
    tables = [_pace(study, subjects), _flags(study, subjects), _screening(study)]
    return Watch(
        [table for table in tables if table.rows],
        notable[:MOST_LISTED],
        len(notable[MOST_LISTED:]),
        sum(bool(one.withdrawn_at and not one.erased_at) for one in subjects),
    )


def _pace(study: Study, subjects: list[Any]) -> Table:
    spec = study.spec
    reward, rows = spec.recruiting.reward, []
    for task in spec.tasks:
        own = [one for one in subjects if one.seat.task == task.kind]
        minutes = [one.minutes for one in own if one.minutes and one.status in ("counted", "extra")]
        times = [median(minutes), min(minutes), max(minutes)] if minutes else [None] * 3
        row: list[Value] = [task.kind, len(own), sum(bool(one.finished_at) for one in own)]
        row += [sum(one.state.startswith("dropped out") for one in own), *map(tenths, times)]
        rows.append([*row, rounded(60 * reward / times[0], 2) if reward and times[0] else None])
    header = columns(
        *("task", "began", "finished", "dropped out", "median minutes", "least", "most", "hourly pay")
    )
    pay = f"the reward of {reward:,.2f} over the median time" if reward else "shown once you set the reward"
    note = f"Time runs from consent to the last answer, for included subjects. The hourly pay is {pay}."
    return Table("Time and pay", header, rows, [note])


def _flags(study: Study, subjects: list[Any]) -> Table:
    quality, raised = study.spec.quality, Counter(flag for one in subjects for flag in one.flags)
    rows: list[list[Value]] = [
        [flag, quality.rule(flag), "yes" if flag in quality.exclude else "no", raised[flag]]
        for flag in FLAGS
        if quality.checks or flag != "failed_checks"
    ]
    return Table("Flags", columns("flag", "a subject who", "excludes", "subjects"), rows)


def _screening(study: Study) -> Table:
    held = seats_by_answer(study)
    out = Counter(pair for one in study.screened_out.all() for pair in enumerate(one.screening))
    rows: list[list[Value]] = [
        [
            *(one.question, option),
            *(len(held.get((place, option), ())), one.quotas.get(option), out[place, option]),
        ]
        for place, one in enumerate(study.spec.recruiting.screening)
        for option in one.options
    ]
    return Table("Screening", columns("question", "option", "seats", "quota", "screened out"), rows)
