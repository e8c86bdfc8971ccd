"""This module recognises lines that were wrapped at a fixed width, as in e-books, and joins them again."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import regex

WRAPPED_WITHIN = 100  # characters
NARROWEST = 15  # characters. Without capitals, only the width tells wrapped lines from a list or a poem.
ENDS_SENTENCE = regex.compile(r"(?r)\p{Sentence_Terminal}\Z")
ENDS_QUOTED_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"'\p{Cf}]*\Z")
CASELESS = regex.compile(r"\p{Cf}*[\p{Lo}\p{Lm}\p{M}，、。]")
MARK = regex.compile(r"\p{Mn}")  # which takes no room in its line
CHINESE_OR_JAPANESE = regex.compile(r"[\p{Han}\u3001-\u30ff\uff01-\uff9f]")
# These scripts have spaces between phrases, and none between words.
PHRASE_SPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2}")


def joiner_for(opening: Sequence[str]) -> Callable[[Sequence[str]], str]:
    """Return the function that makes one text of neighbouring lines, in a file that opens with these.

    Wrapped lines are short, alike, and end in mid-sentence. Any others stay paragraphs of their own.
    """
    breaks = [pair for pair in pairwise(map(str.strip, opening)) if all(pair)]
    lengths = sorted(len(MARK.sub("", above)) for above, _ in breaks) or [0]
    overlong = (len(lengths) + 40) // 50  # one in 50 lines may run over, and one in a file of 10
    width, usual = lengths[-1 - overlong], lengths[len(lengths) // 4]
    inside = sum(_is_inside_sentence(above, below, width) for above, below in breaks)
    if not (0.75 * width < usual <= width <= WRAPPED_WITHIN and inside > 0.4 * len(breaks)):
        return "\n".join
    # Lines that were broken only at the rare spaces between phrases are ragged.
    widest = max(len(above) for above, _ in breaks)
    full = sum(len(above) >= widest - 1 or len(MARK.sub("", above)) >= width - 1 for above, _ in breaks)
    return partial(_unwrapped, breaks_phrases=2 * full > len(breaks))


def _is_inside_sentence(above: str, below: str, width: int) -> bool:
    if below[0].islower():
        return not ENDS_SENTENCE.search(above)
    return width >= NARROWEST and bool(CASELESS.match(below)) and not ENDS_QUOTED_SENTENCE.search(above)


def _unwrapped(lines: Sequence[str], *, breaks_phrases: bool) -> str:
    pieces = [lines[0].strip()]
    for above, below in pairwise(map(str.strip, lines)):
        ends = above[-1] + below[0]
        is_tight = all(map(CHINESE_OR_JAPANESE.search, (ends, above, below))) or (
            breaks_phrases and PHRASE_SPACED.match(ends)
        )
        pieces.append(below if is_tight else f" {below}")
    return "".join(pieces)
