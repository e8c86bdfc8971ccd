"""The design check: what a researcher should know before paying anyone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

import regex

from annotation.checks.coverage import coverage
from annotation.checks.cues import Cue, find_cues
from annotation.checks.findings import Finding, Level
from annotation.checks.recruiting import running_findings, unused_strings
from annotation.design.grid import Cell, Grid
from annotation.design.strings import COMMON, base_language, default_strings, is_translated, untranslated
from annotation.generation.redraws import DroppedItem, Generated
from annotation.spec.study import StudySpec
from workspace.core.phrasing import counted, listed

EXAMPLES = 5


@dataclass(frozen=True)
class DesignCheck:
    findings: list[Finding]
    cues: list[Cue]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.BLOCK]


def check_design(
    spec: StudySpec,
    grid: Grid,
    stimuli: Sequence[tuple[Cell, str]],
    generations: Sequence[Generated] = (),
    dropped: Sequence[DroppedItem] = (),
) -> DesignCheck:
    texts = dict(stimuli)
    cues = find_cues(texts)
    findings = [
        *_cells(grid, [cell for cell, _ in stimuli]),
        _identical_texts(texts),
        *_surface_cues(cues, texts),
        *_drawing(spec, generations, dropped),
        *coverage(spec, grid),
        *_wording(spec, grid),
        *_untranslated(spec),
        *running_findings(spec, grid),
    ]
    return DesignCheck(sorted(findings, key=lambda finding: list(Level).index(finding.level)), cues)


def _examples(things: Sequence[object]) -> str:
    more = f"; and {len(things) - EXAMPLES:,} more" if len(things) > EXAMPLES else ""
    return "; ".join(map(str, things[:EXAMPLES])) + more


def _cells(grid: Grid, cells: list[Cell]) -> Iterator[Finding]:
    times = Counter(cells)
    faults = {"Missing": [c for c in grid if c not in times], "Duplicate": [c for c in grid if times[c] > 1]}
    for fault, found in faults.items():
        if found:
            yield Finding(
                Level.BLOCK, f"{fault} cells", f"{counted(len(found), 'cell')}: {_examples(found)}."
            )
    if faults["Missing"]:
        for factor, names in (("system", grid.systems), ("condition", grid.conditions), ("item", grid.items)):
            yield from _near_twins(factor, names)
    if not any(faults.values()):
        shape = (counted(len(grid.items), "item"), counted(len(grid.systems), "system"))
        size = f"{shape[0]} by {shape[1]} by {counted(len(grid.conditions), 'condition')}"
        yield Finding(Level.OK, "Cells", f"{size}: none is missing or duplicate.")


def near_twins(names: Sequence[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(regex.sub(r"[\s\p{P}]", "", name.casefold()), []).append(f'"{name}"')
    return [" and ".join(spelt) for spelt in spellings.values() if len(spelt) > 1]


def _near_twins(factor: str, names: Sequence[str]) -> Iterator[Finding]:
    """A name typed in two ways is the usual cause of missing cells."""
    if twins := near_twins(names):
        yield Finding(Level.WARN, "Similar names", f"These may be meant as one {factor}: {_examples(twins)}.")


def _identical_texts(texts: dict[Cell, str]) -> Finding:
    writers: dict[tuple[str, str, str], list[str]] = {}
    for cell, text in texts.items():
        writers.setdefault((cell.item, cell.condition, " ".join(text.split())), []).append(cell.system)
    same = [
        f'item "{item}", condition "{condition}": {" = ".join(systems)}'
        for (item, condition, _), systems in writers.items()
        if len(systems) > 1
    ]
    if same:
        message = f"Subjects can only guess in {counted(len(same), 'case')}: {_examples(same)}."
        return Finding(Level.WARN, "Identical texts", message)
    return Finding(Level.OK, "Identical texts", "No two systems gave the same text for an item.")


def _surface_cues(cues: list[Cue], texts: dict[Cell, str]) -> list[Finding]:
    messages = [
        f"Texts with {cue.name}: {listed(f'{system} {share:.0f}%' for system, share in cue.shares.items())}."
        for cue in cues
        if cue.gives_away
    ]
    lengths: dict[str, list[int]] = {}
    for cell, text in texts.items():
        lengths.setdefault(cell.system, []).append(len(text.split()))
    means = {system: mean(own) for system, own in lengths.items()}
    if max(means.values()) > 1.25 * min(means.values()):
        messages.append(
            f"Words per text: {listed(f'{system} {size:.1f}' for system, size in means.items())}."
        )
    fine = Finding(Level.OK, "Surface cues", "Spacing, punctuation, capitals and length give no system away.")
    return [Finding(Level.WARN, "Surface cues", message) for message in messages] or [fine]


def _drawing(
    spec: StudySpec, generations: Sequence[Generated], dropped: Sequence[DroppedItem]
) -> Iterator[Finding]:
    for system in spec.systems:
        own = [generation for generation in generations if generation.system == system.name]
        faults = Counter(fault for generation in own for fault in generation.redraws)
        if faults:
            draws = len(own) + faults.total()
            reasons = listed(f"{times:,} {fault}" for fault, times in faults.most_common())
            yield Finding(
                Level.WARN,
                "Redraws",
                f"{system.name}: for the items kept, {faults.total():,} of {draws:,} draws "
                f"({faults.total() / draws:.0%}) were rejected: {reasons}. "
                "Redrawing selects outputs, so report this.",
            )
        else:
            yield Finding(Level.OK, "Redraws", f"{system.name}: none.")
        if backed_off := sum(generation.backoffs > 0 for generation in own):
            share = f"{backed_off:,} of {len(own):,} generations ({backed_off / len(own):.0%})"
            yield Finding(Level.WARN, "Back-offs", f"{system.name}: {share} backed off from an unseen state.")
    if generations and not any(generation.backoffs for generation in generations):
        yield Finding(Level.OK, "Back-offs", "None.")
    for name in dict.fromkeys(item.system for item in dropped):
        failed = [item for item in dropped if item.system == name]
        rejected = sum(item.rejected for item in failed)
        [(fault, _)] = Counter(item.fault for item in failed).most_common(1)
        yield Finding(
            Level.WARN,
            "Replaced items",
            f"{name} could not complete {counted(len(failed), 'sentence')}, mostly because it {fault}. "
            f"That cost {counted(rejected, 'more rejected draw')}. Spares were used.",
        )


def _wording(spec: StudySpec, grid: Grid) -> Iterator[Finding]:
    wording = [text for t in spec.tasks for text in spec.wording(t).values()]
    steps = [one.feedback or "" for one in spec.recruiting.practice]
    steps += [one.question for one in (*spec.recruiting.screening, *spec.quality.checks)]
    seen = " ".join([spec.slug, spec.title, *wording, *steps])
    usual = [
        default_strings(COMMON, spec.language),
        *(task.rules.strings(spec.language) for task in spec.tasks),
    ]
    default = " ".join(text for strings in usual for text in strings.values())
    for system in grid.systems:
        own_word = rf"(?i)(?<![^\W_]){regex.escape(system)}(?![^\W_])"
        if len(system) > 2 and regex.search(own_word, seen) and not regex.search(own_word, default):
            yield Finding(Level.WARN, "Wording", f'The link, title or wording names the system "{system}".')


def _untranslated(spec: StudySpec) -> Iterator[Finding]:
    """The strings that subjects may see, and that are still the English defaults."""
    if base_language(spec.language) == "en":
        return
    english: set[str] = set()
    for task in spec.tasks:
        usual = default_strings(COMMON) | task.rules.strings()
        own = spec.strings.keys() | task.strings.keys()
        # A translation may be spelt like the English, as "No" is in Italian.
        lacking = untranslated(COMMON, spec.language) | untranslated(
            f"annotation.tasks.{task.kind}", spec.language
        )
        lacking |= untranslated("annotation.tasks", spec.language)
        english |= {
            key for key, text in spec.wording(task).items() if key in lacking - own and text in usual.values()
        }
    if english := {key for key in english if not key.startswith(unused_strings(spec))}:
        message = (
            f'The "{spec.language}" translation is not whole.'
            if is_translated(spec.language)
            else f'There is no "{spec.language}" translation.'
        )
        yield Finding(
            Level.WARN, "Wording", f"{message} These strings are in English: {listed(sorted(english), 200)}."
        )
