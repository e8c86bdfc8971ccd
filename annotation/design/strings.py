"""This module loads the strings of the subjects' pages from a folder's strings.toml, by language."""

import tomllib
from functools import cache
from pathlib import Path

COMMON = Path(__file__).parent


@cache
def _translations(folder: Path) -> dict[str, dict[str, str]]:
    return tomllib.loads((folder / "strings.toml").read_text(encoding="utf-8"))


def base_language(language: str) -> str:
    """Return a language code without its region, such as "pt" for "pt-BR"."""
    return language.split("-")[0].lower()


def is_translated(language: str) -> bool:
    """Tell whether the pages have a translation into the language."""
    return base_language(language) in _translations(COMMON)


@cache
def default_strings(folder: Path, language: str = "en") -> dict[str, str]:
    """Return a folder's strings in a language. Untranslated ones are English, as the design check warns."""
    translations = _translations(folder)
    return translations["en"] | translations.get(base_language(language), {})


def untranslated(folder: Path, language: str) -> set[str]:
    """Return the keys of a folder's strings that have no translation into the language."""
    translations = _translations(folder)
    return translations["en"].keys() - translations.get(base_language(language), {}).keys()
