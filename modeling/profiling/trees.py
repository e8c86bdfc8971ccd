"""This module defines dependency trees, and reads them from CoNLL-U."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

from workspace.core.errors import InputError

SUFFIXES = {".conllu", ".conll"}
# In the order of the GePpeTto paper's Table 3, and then the four that it leaves out.
TAGS = (
    *("AUX", "PROPN", "PUNCT", "DET", "NUM", "ADP", "PRON", "SCONJ", "NOUN", "VERB", "ADV", "CCONJ", "ADJ"),
    *("INTJ", "PART", "SYM", "X"),
)
WORD_LINE = re.compile(r"\d+(-\d+)?(\t[^\t]*){9}")


class Word(NamedTuple):
    """A word is a syntactic word of Universal Dependencies, so the Italian `della` is two of them."""

    form: str
    tag: str
    head: int  # its place from 1, or 0 for the root
    relation: str  # without a subtype


@dataclass(frozen=True)
class Tree:
    """A tree is a sentence's text with its parsed words."""

    text: str
    words: list[Word]

    def as_line(self) -> bytes:
        return json.dumps([self.text, self.words], ensure_ascii=False).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> Self:
        text, words = json.loads(line)
        return cls(text, [Word(*word) for word in words])


def is_conllu(lines: Iterable[str]) -> bool:
    """Return whether the first line that is neither blank nor a comment is a word line of CoNLL-U."""
    return bool(WORD_LINE.match(next((line for line in lines if line.strip() and line[0] != "#"), "")))


def read_trees(lines: Iterable[str], name: str) -> Iterator[Tree]:
    """Yield the trees in lines of CoNLL-U. An error names the file `name` and the line."""
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1))
    for is_filled, run in groupby(numbered, lambda pair: bool(pair[1])):
        block = list(run)
        if is_filled and (rows := [(number, line) for number, line in block if line[0] != "#"]):
            yield _tree(rows, [line for _, line in block if line[0] == "#"], name)


def _tree(rows: list[tuple[int, str]], comments: list[str], name: str) -> Tree:
    words: list[Word] = []
    surface, covered = "", 0
    for number, line in rows:
        token = _token(line, f"{name}, line {number}")
        place = token["id"]
        if isinstance(place, int):
            if place != len(words) + 1:
                raise InputError(
                    f"{name}, line {number}: word {len(words) + 1} should come here, and not {place}. "
                    "A blank line must separate sentences."
                )
            words.append(_word(token, f"{name}, line {number}"))
        elif place[1] == ".":  # an empty node of the enhanced graph
            continue
        if (last := place if isinstance(place, int) else place[2]) > covered:
            glued = (token["misc"] or {}).get("SpaceAfter") == "No"
            surface, covered = surface + token["form"] + " " * (not glued), last
    if not words or any(not 0 <= word.head <= len(words) for word in words):
        raise InputError(f"{name}, line {rows[0][0]}: a head lies outside this sentence. Is it cut short?")
    given = [match[1] for line in comments if (match := re.match(r"#\s*text\s*=(.+)", line))]
    return Tree(" ".join((given[0] if given else surface).split()), words)


def _token(line: str, place: str) -> Any:
    import conllu

    if line.count("\t") != 9:
        raise InputError(f"{place}: a line of CoNLL-U has ten columns, with tabs between them.")
    try:
        token = conllu.parse_token_and_metadata(re.sub("  +", " ", line))[0]
    except conllu.exceptions.ParseException as error:
        raise InputError(f"{place}: {error}") from error
    if token["id"] is None:
        raise InputError(f"{place}: the first column must number the word.")
    return token


def _word(token: Any, place: str) -> Word:
    tag = {"CONJ": "CCONJ"}.get(token["upos"], token["upos"])  # its name before version 2
    if tag not in TAGS:
        raise InputError(f'{place}: "{tag}" is not a part of speech of Universal Dependencies.')
    if token["head"] is None:
        raise InputError(f"{place}: the word has no head. A profile needs text that has been parsed.")
    return Word(token["form"], tag, token["head"], token["deprel"].partition(":")[0])
