"""The optional steps and rules in words, for the methods paragraph, the datasheet and the tables' notes."""

from collections.abc import Iterator, Sequence

from annotation.spec.quality import Quality
from annotation.spec.study import StudySpec
from workspace.core.phrasing import counted, joined, listed, with_stop


def excluded_items_note(items: Sequence[str]) -> tuple[str, ...]:
    names = listed((f"“{item}”" for item in items), 20)
    note = f"Excluded by the researcher, and left out: {counted(len(items), 'item')} ({names})."
    return (note,) if items else ()


def screening(spec: StudySpec) -> Iterator[str]:
    for one in spec.recruiting.screening:
        terms = [f"admitting {joined(f'“{option}”' for option in one.accept)}"] if one.accept else []
        terms += [f"with a quota of {most:,} for “{option}”" for option, most in sorted(one.quotas.items())]
        aside = f" ({'; '.join(terms)})" if terms else ""
        yield with_stop(f"Subjects were first asked “{one.question}”{aside}")


def practice(spec: StudySpec) -> Iterator[str]:
    for task in spec.tasks:
        if own := spec.recruiting.practice_for(task.kind):
            yield f"The {task.kind} task began with {counted(len(own), 'practice trial')}."


def breaks(spec: StudySpec) -> Iterator[str]:
    if every := spec.recruiting.break_every:
        yield f"A break was offered after every {counted(every, 'trial')}."


def controls(quality: Quality) -> Iterator[str]:
    if quality.checks:
        yield f"Each subject got {counted(len(quality.checks), 'attention check')} among the trials."
    if quality.exclude:
        rules = ", or who ".join(quality.rule(flag) for flag in dict.fromkeys(quality.exclude))
        yield f"By a rule set in advance, we excluded subjects who {rules}, and offered their seats again."


def procedure(spec: StudySpec) -> list[str]:
    return [*screening(spec), *practice(spec), *breaks(spec), *controls(spec.quality)]
