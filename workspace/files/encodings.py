"""This module finds a file's encoding.

chardet ranks the candidates, and the texts' language says which to expect.
"""

import re
from itertools import zip_longest

from workspace.core.errors import InputError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WESTERN = ("cp1252", "mac-roman")
# The code pages of other languages, with the usual one first.
CODE_PAGES = {
    language: pages
    for languages, pages in {
        "bs cs hr hu pl ro sk sl sq": ("cp1250", "iso8859-2", "mac-latin2"),
        "sr": ("cp1250", "cp1251"),
        "be bg mk uk": ("cp1251",),
        "ru": ("cp1251", "koi8-r", "mac-cyrillic"),
        "el": ("cp1253",),
        "az tr": ("cp1254",),
        "he yi": ("cp1255",),
        "ar fa ur": ("cp1256",),
        "et lt lv": ("cp1257",),
        "vi": ("cp1258",),
        "th": ("cp874",),
        "ja": ("cp932", "euc_jis_2004"),
        "ko": ("cp949",),
        "zh": ("gb18030", "big5hkscs"),
    }.items()
    for language in languages.split()
}
CANDIDATES = {"ascii", *UNICODE, *WESTERN, *(page for pages in CODE_PAGES.values() for page in pages)}
# Short texts score almost alike in several code pages, so only a clear lead counts.
LEAD_OVER_USUAL = 1.05
LEAD_OVER_EXPECTED = 1.35
# A wrong code page puts capitals and signs where none belong, as in "cafŽ", "Wprowad¼", "3Ð5" and "» vero".
MISPLACED = (
    r"(?V1)[\p{Ll}\d][\p{Lu}--A-Z]|\p{L}[\p{Sc}\p{So}\p{No}ˆ˜•‰†‡‹›«»]\p{Ll}|[\x80-\x9f]"
    r'|\d¡|(?<![^\n,;\t"])» '
)
# It may also put another alphabet's letters into a Latin word.
MIXED = r"[a-z][\p{Cyrillic}\p{Greek}\p{Hebrew}\p{Arabic}\p{Thai}]"
SHOWN = 60  # characters on each side of the place where two readings differ


def encoding_of(opening: bytes, name: str, language: str | None = None) -> str:
    """Return the encoding of a file that starts with these bytes, or ask for it where that is uncertain."""
    import chardet  # both are slow to import, and few commands read a file
    import regex

    # Lines of plain ASCII would drown the few that tell code pages apart. UTF-16 has zero bytes.
    non_ascii = [line for line in opening.splitlines(keepends=True) if not line.isascii()]
    ranked = chardet.detect_all(
        opening if b"\0" in opening else b"".join(non_ascii),
        ignore_threshold=True,
        include_encodings=CANDIDATES,
        no_match_encoding=None,
        compat_names=False,
    )
    scores = {found["encoding"]: found["confidence"] for found in ranked if found["encoding"]}
    first = next(iter(scores), "ascii")
    if first == "ascii":  # or no text at all, which the caller refuses with its line
        return "utf-8"
    if first in UNICODE:
        return first
    expected = CODE_PAGES.get((language or "").split("-")[0].lower(), WESTERN)

    def shows(pattern: str, page: str) -> bool:
        return bool(regex.search(pattern, opening.decode(page, "replace")))

    plausible = [page for page in expected if page in scores and not shows(MISPLACED, page)] or expected
    best = max(
        plausible, key=lambda page: scores.get(page, -1) * (LEAD_OVER_USUAL if page == expected[0] else 1)
    )
    text = opening.decode(best, "replace")
    rivals = [page for page, score in scores.items() if score > LEAD_OVER_EXPECTED * scores.get(best, -1)]
    if shows(MISPLACED, best):
        rivals += [page for page in scores if not shows(MISPLACED, page)][:1]
    for rival in rivals:
        if (other := opening.decode(rival, "replace")) != text and not shows(MIXED, rival):
            raise _uncertain(name, {rival: other, best: text})
    return best


def _uncertain(name: str, readings: dict[str, str]) -> InputError:
    """Build the error that shows the first line on which two readings differ."""
    pairs = zip_longest(*(re.split("\r\n?|\n", text) for text in readings.values()), fillvalue="")
    number, lines = next((number, lines) for number, lines in enumerate(pairs, 1) if lines[0] != lines[1])
    place = next(n for n, (left, right) in enumerate(zip_longest(*lines)) if left != right)
    shown = (
        f"as {page} it reads “{line[max(0, place - SHOWN) : place + SHOWN]}”"
        for page, line in zip(readings, lines, strict=True)
    )
    return InputError(
        f"{name}, line {number}: the encoding is uncertain: {', and '.join(shown)}. "
        "Name the right encoding, or save the file as UTF-8."
    )
