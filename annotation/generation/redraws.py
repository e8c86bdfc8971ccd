"""This module has every system complete every item, with limited redraws, and spares for items that fail."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from annotation.design.factors import Design
from annotation.generation.cutting import Fault, accept, cut, is_settled
from modeling.text.continuation import Continuation, Request
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, joined

Report = Callable[[str, int, int], None]  # activity, done, total
NOT_SUPPLIED = "had no continuation in its file"


@dataclass(frozen=True)
class Completer:
    """A completer is a system that has been loaded or trained, and is ready to continue prompts."""

    name: str
    complete: Callable[[Sequence[Request]], Iterable[Continuation | Fault]]
    cost: int = 1  # per request, roughly; weighs progress, and lets the cheap systems drop items first
    provenance: dict[str, str] = field(default_factory=dict)
    stock: Mapping[str, int] | None = (
        None  # the number of draws for each prompt, if they were written beforehand
    )

    def has_draw(self, prompt: str, draw: int) -> bool:
        """Return whether the system can give that draw, counted from 0. Only a supplied file runs out."""
        return self.stock is None or draw < self.stock.get(prompt, 0)


@dataclass(frozen=True)
class Generated:
    """This is one system's accepted text for one prompt.

    The text of every completion length is cut from it.
    """

    system: str
    prompt_length: int
    text: str
    redraws: list[str]  # the fault of each rejected draw
    backoffs: int


@dataclass(frozen=True)
class CompleteItem:
    """A complete item is a sentence, with each system's text for each of its prompts."""

    sentence: str
    generations: list[Generated]


@dataclass(frozen=True)
class DroppedItem:
    """A dropped item is a sentence that was given up because one system could not complete it."""

    sentence: str
    system: str
    fault: str  # the most frequent one
    rejected: int  # that system's draws, for the prompts that it never completed


@dataclass(frozen=True)
class BuildResult:
    """A result lists the items that every system completed, and the sentences that were dropped meanwhile."""

    items: list[CompleteItem]
    dropped: list[DroppedItem]

    @property
    def sentences_used(self) -> int:
        return len(self.items) + len(self.dropped)


def complete_items(
    sentences: Sequence[str],
    wanted: int,
    completers: Sequence[Completer],
    design: Design,
    seed: int,
    report: Report,
) -> BuildResult:
    """Generate the texts of the first `wanted` sentences that every system can complete."""
    result = BuildResult([], [])
    item_cost = len(design.prompt_lengths) * sum(completer.cost for completer in completers)
    done = 0

    def advance(completer: Completer, prompts: int) -> None:
        nonlocal done
        done += prompts * completer.cost
        report(f"Generating with {completer.name}", done, (wanted + len(result.dropped)) * item_cost)

    while missing := wanted - len(result.items):
        used = result.sentences_used
        if used + missing > len(sentences):
            raise InputError(_out_of_spares_message(result.dropped, design, completers))
        items = [CompleteItem(sentence, []) for sentence in sentences[used : used + missing]]
        for completer in sorted(completers, key=lambda completer: completer.cost):
            dropped = _complete(items, completer, design, seed, partial(advance, completer))
            result.dropped.extend(dropped.values())
            items = [item for item in items if item.sentence not in dropped]
        result.items.extend(items)
        done = result.sentences_used * item_cost
    return result


@dataclass(frozen=True)
class _Prompt:
    """This is one prompt of an item, with the faults of the draws that were rejected so far."""

    item: CompleteItem
    length: int
    text: str
    faults: list[str]


def _complete(
    items: list[CompleteItem], completer: Completer, design: Design, seed: int, advance: Callable[[int], None]
) -> dict[str, DroppedItem]:
    """Add one system's generations to the items, and return the items that it failed, by sentence."""
    pending = [
        _Prompt(item, n, cut(item.sentence, n, design.unit), [])
        for item in items
        for n in design.prompt_lengths
    ]
    exhausted = []
    for draw in range(design.max_draws):
        exhausted += [prompt for prompt in pending if not completer.has_draw(prompt.text, draw)]
        pending = [prompt for prompt in pending if completer.has_draw(prompt.text, draw)]
        if not pending:
            break
        advance(0)
        requests = [
            Request(
                prompt=prompt.text,
                seed=f"{seed}/{completer.name}/{draw}/{prompt.text}",
                words=design.completion_lengths[-1],
                is_enough=partial(is_settled, design, prompt.text),
                draw=draw,
            )
            for prompt in pending
        ]
        failed = []
        for prompt, reply in zip(pending, completer.complete(requests), strict=True):
            verdict = reply if isinstance(reply, Fault) else accept(design, prompt.text, reply)
            if isinstance(verdict, Fault):
                prompt.faults.append(verdict.value)
                failed.append(prompt)
            else:
                assert isinstance(reply, Continuation)
                generated = Generated(completer.name, prompt.length, verdict, prompt.faults, reply.backoffs)
                prompt.item.generations.append(generated)
                advance(1)
        pending = failed
    by_sentence: dict[str, Counter[str]] = {}
    for prompt in pending + exhausted:
        by_sentence.setdefault(prompt.item.sentence, Counter()).update(prompt.faults)
    return {
        sentence: DroppedItem(
            sentence, completer.name, max(tally, key=tally.__getitem__, default=NOT_SUPPLIED), tally.total()
        )
        for sentence, tally in by_sentence.items()
    }


def _out_of_spares_message(
    dropped: list[DroppedItem], design: Design, completers: Sequence[Completer]
) -> str:
    if not dropped:
        return "No spare sentences are left to replace an item with. Bring more text, or change the seed."
    (system, fault), times = Counter((item.system, item.fault) for item in dropped).most_common(1)[0]
    if any(completer.name == system and completer.stock is not None for completer in completers):
        faults = Counter(item.fault for item in dropped if item.system == system)
        causes = joined(f"{fault} ({times:,})" for fault, times in faults.most_common())
        return (
            f'The spare sentences ran out: "{system}" could not complete {counted(faults.total(), "item")}. '
            f"It {causes}. Supply the spares too, several continuations for each prompt, or longer ones."
        )
    return (
        f'The spare sentences ran out: "{system}" could not complete {counted(times, "item")} in '
        f"{counted(design.max_draws, 'draw')} each, mostly because it {fault}. Bring more text, "
        "raise max_draws, shorten the completions or turn off redraw_ended."
    )
