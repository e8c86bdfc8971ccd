import shutil
from pathlib import Path

import matplotlib
import pytest
from matplotlib import font_manager

from tests.workspace.figures.legibility import NAMES, figure_of
from workspace.figures import fonts
from workspace.figures.drawing import FIGURE_TYPES, drawn
from workspace.figures.labels import labels, wrapped


@pytest.fixture
def system_fonts(monkeypatch):
    """Hide the machine's fonts. A test may add files to the list that stands for them."""
    paths, own = [], matplotlib.get_data_path()
    known = [font for font in font_manager.fontManager.ttflist if font.fname.startswith(own)]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", known)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    caches = (fonts.glyph, fonts._registered, fonts._system_font_files)
    for function in caches:
        function.cache_clear()
    yield paths
    for function in caches:
        function.cache_clear()


def write(text, file_format):
    return drawn(lambda figure: figure.text(0, 0.5, text), (6, 1), file_format)


def shown(text, file_format="svg"):
    return [one.get_text() for one in figure_of(write, text, file_format=file_format).texts]


@pytest.mark.parametrize("file_format", FIGURE_TYPES)
def test_common_scripts_and_emoji_need_no_system_font(system_fonts, file_format):
    text = " ".join([*NAMES["scripts"], "繁體 বাংলা தமிழ் ❤️"])
    assert shown(text, file_format) == [text]


def test_a_character_without_a_font_is_spelled_out_and_a_note_says_what_to_install(system_fonts):
    text, note = shown("model ཀ\x01")
    assert text == "model [U+0F40][U+0001]"
    assert "TIBETAN LETTER KA" in " ".join(note.split()) and "fonts-noto" in note.replace("\n", "")


def test_a_system_font_fills_in_and_a_broken_one_is_passed_over(system_fonts, tmp_path):
    (tmp_path / "Broken-Regular.ttf").write_text("no font")
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf"), tmp_path)
    system_fonts += map(str, tmp_path.iterdir())
    assert shown("\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}") == ["\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"]


def test_latin_names_open_no_further_font(system_fonts):
    shown("Včera − café")
    assert fonts._registered.cache_info().currsize == 1


def test_kana_select_the_japanese_forms_of_characters():
    assert [fonts.families(text)[1] for text in ("直接", "直す")] == [fonts.CHINESE, fonts.JAPANESE]


def test_a_pdf_declares_only_truetype_fonts_as_such():
    assert b"/FontFile2" in write("model हिन्दी", "pdf") and b"/FontFile2" not in write("模型", "pdf")


def test_names_of_ordinary_length_are_wrapped_and_lose_nothing():
    made = labels(names := NAMES["long"] + NAMES["scripts"][:1], 1, 9)
    assert made.width <= 1 and [text.replace("\n", "") for text in made.texts] == names


def test_a_letter_is_never_parted_from_its_marks():
    assert set(wrapped("ที่" * 20, 0.01, 9).split("\n")) == {"ที่"}


def test_very_long_names_keep_the_places_where_they_differ():
    names = [f"{'x' * 90}-{size}-{'y' * 90}-{seed}-{'z' * 90}" for size in ("8B", "70B") for seed in "12"]
    for name, text in zip(names, labels(names, 20, 9).texts, strict=True):
        assert len(text) < 80 and all(f"-{part}-" in text for part in name.split("-")[1::2])


def test_names_that_look_the_same_are_numbered():
    assert labels(["a b", "a  b", "c", "é", "e\u0301"], 3, 9).texts == [
        "a b #1",
        "a b #2",
        "c",
        "é #4",
        "é #5",
    ]
