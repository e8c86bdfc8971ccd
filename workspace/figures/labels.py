"""This module wraps users' names into labels of a known size, so that a figure can make room for them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import commonprefix
from unicodedata import normalize

from workspace.figures.fonts import glyphs, spelled_out, visible

LONGEST = 80  # characters of a name that are always shown in full
ENDS, CONTEXT = 20, 8  # characters that a longer name keeps at each end, and on each side of a difference
LEADING = 1.3  # a line's height, in font sizes
WORD = r"[^ /_-]*[ /_-]+|[^ /_-]+"


@dataclass(frozen=True)
class Labels:
    """Labels are wrapped texts in one font size, which can be measured before they are drawn."""

    texts: list[str]
    points: float  # the font's size

    @property
    def width(self) -> float:
        """Return the inches that the widest label takes."""
        return max((inches(line, self.points) for text in self.texts for line in text.split("\n")), default=0)

    @property
    def lines(self) -> int:
        """Return the number of lines in the tallest label."""
        return max((text.count("\n") + 1 for text in self.texts), default=0)

    @property
    def height(self) -> float:
        """Return the inches that the tallest label takes."""
        return self.lines * LEADING * self.points / 72


def inches(line: str, points: float) -> float:
    """Return a line's width, as the sum of its characters' widths. That costs far less than a layout."""
    return sum(glyph.ems for glyph in glyphs(line)) * points / 72


def _letters(text: str) -> Iterator[re.Match[str]]:
    """Find each letter together with its accents. A spelled-out character counts as one letter."""
    import regex  # slow to import, and few commands draw

    return regex.finditer(r"\[U\+\w{4,6}\]|\X", text)


def wrapped(text: str, width: float, points: float) -> str:
    """Break a text into lines of at most `width` inches: between words or, failing that, between letters."""
    lines, used = [""], 0.0
    for word in re.findall(WORD, spelled_out(" ".join(text.split()))):
        for piece in [word] if inches(word.rstrip(), points) <= width else [m[0] for m in _letters(word)]:
            if lines[-1] and piece != " " and used + inches(piece.rstrip(), points) > width:
                lines, used = [*lines, ""], 0
            lines[-1] += piece
            used += inches(piece, points)
    return "\n".join(line.rstrip() for line in lines)


def _shortened(name: str, names: list[str]) -> str:
    """Shorten a very long name to its ends and the places where it first differs from each other name."""
    if len(name) <= LONGEST:
        return name
    forks = {len(commonprefix([name, other])) for other in names}  # noqa: RUF071 (these are not paths)
    kept = (
        letter[0]
        if not ENDS <= letter.start() < len(name) - ENDS
        or any(abs(letter.start() - fork) <= CONTEXT for fork in forks)
        else "…"
        for letter in _letters(name)
    )
    return re.sub("…+", "…", "".join(kept))


def labels(names: Iterable[str], width: float, points: float) -> Labels:
    """Make a label of at most `width` inches for each name. No two of them read the same."""
    tidy = [normalize("NFC", " ".join(name.split())) for name in names]
    texts = [_shortened(name, tidy) for name in tidy]
    looks = list(map(visible, texts))
    counts = Counter(looks)
    for place, look in enumerate(looks):
        if counts[look] > 1:  # the names differ in nothing that can be seen
            texts[place] += f" #{place + 1}"
    return Labels([wrapped(text, width, points) for text in texts], points)
