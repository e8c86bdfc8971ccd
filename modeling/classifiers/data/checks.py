"""This module warns about data that would make an experiment's numbers mislead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from modeling.classifiers.data.sampling import has_unequal_words
from modeling.classifiers.data.texts import TEST, LabelledText, by_class, grouped, trainable, word_count
from workspace.core.phrasing import counted, listed

UNEQUAL = 1.5  # the largest class's training words over the smallest's
TINY = 20  # training texts
WORD = re.compile(r"\w+")


def warnings_about(texts: Sequence[LabelledText], folds: int) -> list[str]:
    """Return warnings of unequal or tiny classes, shared authors, duplicates and leaked labels."""
    return [*_sizes(texts), *_authors(texts, folds), *_duplicates(texts), *_leaks(texts), *_marks(texts)]


def _sizes(texts: Sequence[LabelledText]) -> Iterator[str]:
    classes = by_class(trainable(texts))
    words = {label: word_count(group) for label, group in classes.items()}
    most, least = max(words, key=words.__getitem__), min(words, key=words.__getitem__)
    if words[most] > UNEQUAL * words[least]:
        remedy = (
            f"By default, language models train every class on about {words[least]:,} at most."
            if has_unequal_words(trainable(texts))
            else "They have about as many texts, so they are used whole. The setting balance evens them out."
        )
        yield (
            f'Unequal classes: "{most}" has {words[most]:,} words to train on, and "{least}" has '
            f"{words[least]:,}. {remedy}"
        )
    if tiny := [f"{label} ({len(group)})" for label, group in classes.items() if len(group) < TINY]:
        yield f"Tiny classes, with fewer than {TINY} texts to train on: {listed(tiny)}."


def _authors(texts: Sequence[LabelledText], folds: int) -> Iterator[str]:
    if 0 < (anonymous := sum(not text.author for text in texts)) < len(texts):
        yield f"No author is given for {counted(anonymous, 'text')}. Each is taken to have its own."
    authors = {label: len({text.writer for text in group}) for label, group in by_class(texts).items()}
    if few := [f"{label} ({number})" for label, number in authors.items() if number < folds]:
        yield f"Classes with fewer authors than the {folds} folds, so some folds lack them: {listed(few)}."
    tested = {text.author for text in texts if text.split == TEST and text.author}
    if both := sorted(tested & {text.author for text in texts if text.split != TEST}):
        yield (
            f"The test part shares {counted(len(both), 'author')} with the rest: {listed(both, 5)}. "
            "A method can recognise the author and not the class, which raises its accuracy."
        )


def _duplicates(texts: Sequence[LabelledText]) -> Iterator[str]:
    copies = grouped(texts, lambda text: text.copy_set)
    if repeated := [group for name, group in copies.items() if name and len(group) > 1]:
        clashing = sum(len({text.label for text in group}) > 1 for group in repeated)
        yield (
            f"Duplicate texts: {listed((' = '.join(t.id for t in group[:3]) for group in repeated), 5)}. "
            f"That is {counted(len(repeated), 'set')} of copies or near copies, {clashing} with different "
            "labels. No set is both trained and tested on."
        )


def _leaks(texts: Sequence[LabelledText]) -> Iterator[str]:
    """Warn of classes whose texts name their own label far more often than other texts do."""
    leaks = []
    lowered = [(text.label, text.text.casefold()) for text in texts]
    for label, group in by_class(texts).items():
        name = label.casefold()
        alone = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])")
        naming = Counter(whose == label for whose, text in lowered if name in text and alone.search(text))
        if naming[True] / len(group) > 2 * naming[False] / (len(texts) - len(group)):
            leaks.append(f"{label} ({naming[True]} of {len(group)})")
    if leaks:
        yield f"Texts that leak their label, by naming it over twice as often as others do: {listed(leaks)}."


def _marks(texts: Sequence[LabelledText]) -> Iterator[str]:
    """Warn of a word that nearly every text of one class begins or ends with, and nearly no other text."""
    holding = {label: Counter[str]() for label in by_class(texts)}
    for text in texts:
        ends = WORD.findall(text.text[:200])[:5] + WORD.findall(text.text[-200:])[-5:]
        holding[text.label].update({word.casefold() for word in ends})
    everywhere, leaks = sum(holding.values(), Counter[str]()), []
    for label, group in by_class(texts).items():
        for word, number in sorted(holding[label].items()):
            elsewhere = (everywhere[word] - number) / (len(texts) - len(group))
            if number >= max(5, 0.9 * len(group)) and elsewhere <= 0.02:
                leaks.append(f'"{word}" in {label}')
    if leaks:
        yield f"Texts that may leak their label, by a word at their start or end: {listed(leaks)}."
