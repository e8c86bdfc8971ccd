import re
from collections.abc import Iterable, Iterator

import sentencex

ELIDED = re.compile(r"\w['’](\w+\.)$")


def sentences_in(documents: Iterable[str], language: str) -> Iterator[str]:
    code = language.split("-")[0].lower()
    for document in documents:
        for paragraph in document.split("\n"):  # sentencex is far slower on a whole book
            yield from _split(paragraph, code)


def _split(paragraph: str, language: str) -> Iterator[str]:
    sentence = ""
    for piece in sentencex.segment(language, paragraph):
        sentence += piece
        if sentence.strip() and not _ends_in_elided_abbreviation(sentence.strip(), language):
            yield sentence.strip()
            sentence = ""
    if sentence.strip():
        yield sentence.strip()


def _ends_in_elided_abbreviation(sentence: str, language: str) -> bool:
    """sentencex knows "art." and yet breaks after "dell'art."."""
    found = ELIDED.search(sentence[-30:])
    return (
        found is not None
        and len(found[1]) > 2
        and len(sentencex.segment(language, f"Un {found[1]} Uno")) == 1
    )
