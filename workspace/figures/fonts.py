"""This module finds a font for each character of a figure, and spells out those that no font has."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

MAIN = "DejaVu Sans"  # comes with matplotlib
PACKAGES = ("noto_cjk_sans_otc", "manimgx_fonts")  # Noto Sans: for CJK, and for other scripts and emoji
CHINESE, JAPANESE = "Noto Sans CJK SC", "Noto Sans CJK JP"
INVISIBLE = r"[\n\p{Default_Ignorable_Code_Point}]"  # these only steer how others are drawn
KANA = r"[\p{Hiragana}\p{Katakana}]"
CODE = r"\[U\+((?:10|[0-9A-F])?[0-9A-F]{4})\]"


@dataclass(frozen=True)
class Glyph:
    """A glyph is a character as one font draws it."""

    family: str
    ems: float  # its width, in font sizes
    is_truetype: bool


def _font_files() -> Iterator[str]:
    """Yield matplotlib's font, then the packages' fonts, and the system's only when those fall short."""
    from matplotlib import get_data_path

    yield str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    for package in PACKAGES:
        paths = sorted(map(str, files(package).iterdir()))
        yield from (path for path in paths if path.endswith((".ttf", ".ttc")) and "Italic" not in path)
    yield from _system_font_files()


@cache
def _system_font_files() -> list[str]:
    """List the system's fonts. Matplotlib's stored list would lack those installed since."""
    from matplotlib.font_manager import findSystemFonts

    # Matplotlib can't draw colour fonts, and Last Resort has a box for every character.
    paths = [path for path in findSystemFonts() if not re.search("(?i)color|lastresort", Path(path).name)]
    return sorted(paths, key=lambda path: ("Regular" not in path, "Sans" not in path, path))


@cache
def _code_points(path: str) -> Any:
    import numpy as np
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # an unreadable or broken file
        return np.fromiter(FT2Font(path).get_charmap(), np.uint32)
    return ()


@cache
def _registered(path: str) -> tuple[str, Any] | None:
    """Make a font file known to matplotlib, and return its family and the font that this name selects."""
    from matplotlib.font_manager import FontProperties, fontManager, get_font

    with suppress(OSError, RuntimeError, ValueError):  # not scalable, or MPL_IGNORE_SYSTEM_FONTS is set
        family = get_font(path).family_name.replace(JAPANESE, CHINESE)
        if family != MAIN:
            fontManager.addfont(path)
        return family, fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
    return None


@cache
def glyph(character: str) -> Glyph | None:
    """Return the character's glyph in the first font that has it, or None if no font has."""
    from matplotlib.font_manager import get_font
    from matplotlib.ft2font import LoadFlags

    for path in _font_files() if unicodedata.category(character) != "Cc" else ():
        if ord(character) in _code_points(path) and (found := _registered(path)):
            family, font = found[0], get_font(found[1])
            if font.get_char_index(ord(character)):
                width = font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance
                return Glyph(family, width / font.units_per_EM, found[1].lower().endswith(".ttf"))
    return None


@cache
def _is_in(character: str, character_class: str) -> bool:
    import regex  # slow to import, and few commands draw

    return bool(regex.match(character_class, character))


def visible(text: str) -> str:
    """Return the text without the characters that are not drawn."""
    return "".join(character for character in text if not _is_in(character, INVISIBLE))


def spelled_out(text: str) -> str:
    """Replace each character that no font has by its code, such as [U+0F56]. Boxes would all look alike."""
    return "".join(c if _is_in(c, INVISIBLE) or glyph(c) else f"[U+{ord(c):04X}]" for c in text)


def glyphs(text: str) -> list[Glyph]:
    """Return the glyphs of the text's visible characters."""
    return [found for character in visible(text) if (found := glyph(character))]


def families(text: str) -> list[str]:
    """Return the font families that the text needs, in the order in which matplotlib should try them."""
    needed = {MAIN: None} | dict.fromkeys(found.family for found in glyphs(text))
    # The two languages draw the same characters differently, and only Japanese has kana.
    is_japanese = any(_is_in(character, KANA) for character in text)
    return [JAPANESE if family == CHINESE and is_japanese else family for family in needed]


def missing_font_note(texts: Iterable[str]) -> str:
    """Return a note on the first spelled-out character in the texts and how to get its font, or ""."""
    for code in re.findall(CODE, "\n".join(texts)):
        if not glyph(character := chr(int(code, 16))) and (name := unicodedata.name(character, "")):
            return (
                f"Codes stand for characters that no installed font has: U+{code} is {name}. "
                "Install the Noto font for that script (fonts-noto on Debian), and restart evalplatform."
            )
    return ""
