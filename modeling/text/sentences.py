"""This module splits text into sentences with sentencex."""

import re
from collections.abc import Iterable, Iterator

ELIDED = re.compile(r"\w['’](\w{2,}\.)$")


def sentences_in(documents: Iterable[str], language: str) -> Iterator[str]:
    """Yield the sentences of the texts, by the language's rules. No sentence crosses a line break."""
    code = language.split("-")[0].lower()
    for document in documents:
        for paragraph in document.split("\n"):  # sentencex is far slower on a whole book
            yield from filter(None, _split(paragraph, code))


def _split(paragraph: str, language: str) -> Iterator[str]:
    from sentencex import segment

    sentence = ""
    for piece in segment(language, paragraph):
        sentence += piece
        # sentencex knows the abbreviation "art.", and yet it breaks after "dell'art.".
        elided = ELIDED.search(sentence.strip()[-30:])
        if not (elided and len(segment(language, f"Un {elided[1]} Uno")) == 1):
            yield sentence.strip()
            sentence = ""
    yield sentence.strip()
