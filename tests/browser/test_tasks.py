import csv

import pytest

from tests.browser.accessibility import violations
from tests.browser.steps import press, texts
from tests.installation import Installation

SMALL = {"viewport": {"width": 320, "height": 640}}
HEBREW = "שורה ראשונה, והיא ארוכה למדי!\nשורה שנייה. " + "אב" * 40
CRITERIA = 'criteria = [{name = "a", question = "Is it fluent?"}, {name = "b", question = "Is it true?"}]'
# Each one's options, the keys that answer a trial, and what is then stored.
TASKS = {
    "ranking": ('kind = "ranking"', ["2", "1"], "2 1"),
    "ties": ('kind = "ranking"\nties = true', ["Tab", "2", "Tab", "2"], "1 1"),
    "classification": (f'kind = "classification"\n{CRITERIA}', ["2", "3"], "no cant_tell"),
    "pairwise": ('kind = "pairwise"\nties = true', ["2"], "loss win"),
    "likert": (f'kind = "rating"\npoints = 11\ntogether = true\n{CRITERIA}', list("7123"), "7 1 2 3"),
    "slider": ('kind = "rating"\nscale = "slider"', ["Tab", "7", "5"], "75"),
    "magnitude": ('kind = "rating"\nscale = "magnitude"', ["Tab", "2", ",", "5"], "2.5"),
    "label": ('kind = "label"\nclasses = ["Hebrew", "Arabic"]', ["2"], "Arabic"),
}
CREATE = """
from django.core.management import call_command
for slug in {slugs}:
    call_command("study", "create", f"{{slug}}.toml")
    call_command("study", "open", slug)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("tasks")) as installation:
        with (installation.folder / "texts.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [
                ["1", system, HEBREW + system, "A source.\nIts second line.", "Hebrew"] for system in "אב"
            ]
            csv.writer(file).writerows([["item", "system", "text", "source", "label"], *rows])
        for slug, (options, *_) in TASKS.items():
            spec = (
                f'slug = "{slug}"\ntitle = "Texts"\nstimuli = "texts.csv"\n[[tasks]]\nsubjects = 2\n{options}'
            )
            (installation.folder / f"{slug}.toml").write_text(spec)
        installation.run("shell", "-c", CREATE.format(slugs=list(TASKS)))
        installation.serve()
        yield installation


def keys(page, *names):
    """The last one sends the form."""
    for name in names[:-1]:
        page.keyboard.press(name)
    with page.expect_navigation():
        page.keyboard.press(names[-1])


def check(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []


@pytest.mark.parametrize("slug", [pytest.param(s, marks=[pytest.mark.slow] * (s != "likert")) for s in TASKS])
def test_every_page_is_accessible_and_works_by_keyboard_at_320_pixels(served, new_page, slug):
    page, (_, answer, expected) = new_page(**SMALL), TASKS[slug]
    page.goto(f"{served.url}/s/{slug}/")
    for _ in ("consent", "instructions"):
        check(page)
        keys(page, "Tab", "Enter")
    assert texts(page)[0].startswith(HEBREW)
    assert page.locator(".stimulus").first.evaluate("text => getComputedStyle(text).direction") == "rtl"
    check(page)
    keys(page, "Enter")
    assert page.get_by_role("alert").is_visible()
    check(page)
    keys(page, *answer, "Enter")
    check(page)
    assert " ".join(row["answer"] for row in served.table(slug, "judgements")) == expected


@pytest.mark.slow
def test_a_slider_gives_no_answer_until_it_is_touched_even_in_the_middle(served, new_page):
    page = new_page(phone=True)
    page.goto(f"{served.url}/s/slider/")
    press(page, "I agree to take part")
    press(page, "Start")
    assert page.get_by_role("textbox").input_value() == ""
    page.get_by_role("slider").tap()
    assert page.get_by_role("textbox").input_value() == "50"
