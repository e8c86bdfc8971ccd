"""Having every system complete every item: bounded redraws, and spares for the items that fail."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress

from annotation.design.factors import Design
from annotation.generation.cutting import Fault, accept, cut, is_settled
from modeling.text.continuation import Continuation, Request
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, joined

Report = Callable[[str, int, int], None]  # activity, done, total
NOT_SUPPLIED = "had no continuation in its file"


@dataclass(frozen=True)
class Completer:
    """A system, ready for work."""

    name: str
    complete: Callable[[Sequence[Request]], Iterable[Continuation | Fault]]
    cost: int = 1  # per request, roughly; weighs progress, and lets the cheap systems drop items first
    provenance: dict[str, str] = field(default_factory=dict)
    stock: Mapping[str, int] | None = None  # each prompt's draws, if they were written beforehand

    def has_draw(self, prompt: str, draw: int) -> bool:
        return self.stock is None or draw < self.stock.get(prompt, 0)


@dataclass(frozen=True)
class Generated:
    """One system's text for one prompt. Every completion length is a cut of it."""

    system: str
    prompt_length: int
    text: str
    redraws: list[str]  # the fault of each rejected draw
    backoffs: int


@dataclass(frozen=True)
class CompleteItem:
    sentence: str
    generations: list[Generated]


@dataclass(frozen=True)
class DroppedItem:
    sentence: str
    system: str
    fault: str  # the commonest
    rejected: int  # that system's draws, for the prompts that it never completed


@dataclass(frozen=True)
class Outcome:
    items: list[CompleteItem]
    dropped: list[DroppedItem]


def complete_items(
    sentences: Sequence[str],
    wanted: int,
    completers: Sequence[Completer],
    design: Design,
    seed: int,
    report: Report,
) -> Outcome:
    """The first `wanted` sentences that every system can complete."""
    outcome = Outcome([], [])
    item_cost = len(design.prompt_lengths) * sum(completer.cost for completer in completers)
    done = 0

    def advance(completer: Completer, prompts: int) -> None:
        nonlocal done
        done += prompts * completer.cost
        report(f"Generating with {completer.name}", done, (wanted + len(outcome.dropped)) * item_cost)

    while missing := wanted - len(outcome.items):
        used = len(outcome.items) + len(outcome.dropped)
        if used + missing > len(sentences):
            raise InputError(_no_spares(outcome.dropped, design, completers))
        items = [CompleteItem(sentence, []) for sentence in sentences[used : used + missing]]
        for completer in sorted(completers, key=lambda completer: completer.cost):
            dropped = _complete(items, completer, design, seed, partial(advance, completer))
            outcome.dropped.extend(dropped.values())
            items = [item for item in items if item.sentence not in dropped]
        outcome.items.extend(items)
        done = (len(outcome.items) + len(outcome.dropped)) * item_cost
    return outcome


def _complete(
    items: list[CompleteItem], completer: Completer, design: Design, seed: int, advance: Callable[[int], None]
) -> dict[str, DroppedItem]:
    """Adds this system's generations to the items, and returns those that it fails, by sentence."""
    pending: list[tuple[CompleteItem, int, list[str]]]
    pending = [(item, length, []) for item in items for length in design.prompt_lengths]
    exhausted = []
    for draw in range(design.max_draws):
        left = [completer.has_draw(cut(item.sentence, n, design.unit), draw) for item, n, _ in pending]
        exhausted += [entry for entry, has in zip(pending, left, strict=True) if not has]
        pending = list(compress(pending, left))
        if not pending:
            break
        advance(0)
        prompts = [cut(item.sentence, length, design.unit) for item, length, _ in pending]
        requests = [
            Request(
                prompt=prompt,
                seed=f"{seed}/{completer.name}/{draw}/{prompt}",
                words=design.completion_lengths[-1],
                is_enough=partial(is_settled, design, prompt),
                draw=draw,
            )
            for prompt in prompts
        ]
        failed = []
        for entry, prompt, given in zip(pending, prompts, completer.complete(requests), strict=True):
            item, length, faults = entry
            verdict = given if isinstance(given, Fault) else accept(design, prompt, given)
            if isinstance(verdict, Fault):
                faults.append(verdict.value)
                failed.append(entry)
            else:
                assert isinstance(given, Continuation)
                item.generations.append(Generated(completer.name, length, verdict, faults, given.backoffs))
                advance(1)
        pending = failed
    by_sentence: dict[str, Counter[str]] = {}
    for item, _, faults in pending + exhausted:
        by_sentence.setdefault(item.sentence, Counter()).update(faults)
    return {
        sentence: DroppedItem(
            sentence, completer.name, max(tally, key=tally.__getitem__, default=NOT_SUPPLIED), tally.total()
        )
        for sentence, tally in by_sentence.items()
    }


def _no_spares(dropped: list[DroppedItem], design: Design, completers: Sequence[Completer]) -> str:
    if not dropped:
        return "No spare sentences are left to replace an item with. Bring more text, or change the seed."
    (system, fault), times = Counter((item.system, item.fault) for item in dropped).most_common(1)[0]
    if any(completer.name == system and completer.stock is not None for completer in completers):
        faults = Counter(item.fault for item in dropped if item.system == system)
        return (
            f'The spare sentences ran out: "{system}" could not complete {counted(faults.total(), "item")}. '
            f"{_why(faults)} Supply the spares too, several continuations for each prompt, or longer ones."
        )
    return (
        f'The spare sentences ran out: "{system}" could not complete {counted(times, "item")} in '
        f"{counted(design.max_draws, 'draw')} each, mostly because it {fault}. Bring more text, "
        "raise max_draws, shorten the completions or turn off redraw_ended."
    )


def _why(faults: Counter[str]) -> str:
    return f"It {joined(f'{fault} ({times:,})' for fault, times in faults.most_common())}."
