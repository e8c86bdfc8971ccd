"""The strings of the subjects' pages, by language."""

import tomllib
from functools import cache
from importlib.resources import files

COMMON = "annotation.design"


@cache
def _translations(package: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((files(package) / "strings.toml").read_text(encoding="utf-8"))


def base_language(language: str) -> str:
    return language.split("-")[0].lower()


def is_translated(language: str) -> bool:
    return base_language(language) in _translations(COMMON)


def default_strings(package: str, language: str = "en") -> dict[str, str]:
    """English where there is no translation; the design check says so."""
    translations = _translations(package)
    return translations["en"] | translations.get(base_language(language), {})


def untranslated(package: str, language: str) -> set[str]:
    translations = _translations(package)
    return translations["en"].keys() - translations.get(base_language(language), {}).keys()
