"""The pages that list the interface list all of it, and no link leads nowhere."""

import re
from argparse import _SubParsersAction
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from evalplatform import api
from evalplatform.cli import USAGE
from modeling.training.torchrun import MARK

ROOT = Path(__file__).parents[1]
PACKAGES = ("evalplatform", "annotation", "modeling", "worker", "workspace")
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def rows(page):
    """Of its tables: the code in the first cell, and in the rest."""
    for line in (ROOT / "docs" / page).read_text().splitlines():
        if line.startswith("| `"):
            first, rest = line[1:].split("|", 1)
            yield re.findall(r"`([\w-]+)", first), re.findall(r"`([\w-]+)`", rest)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", sorted(name for name, app in get_commands().items() if app in PACKAGES))
def test_every_command_and_action_is_listed(name):
    parser = load_command_class(get_commands()[name], name).create_parser("evalplatform", name)
    actions = {word for one in parser._actions if isinstance(one, _SubParsersAction) for word in one.choices}
    own = [rest for first, rest in rows("running.md") if name in first]
    assert own and f"\n  {name} " in USAGE
    assert {word for rest in own for word in rest} == actions


def test_every_setting_is_listed():
    source = "".join(path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    listed = {name for first, _ in rows("running.md") for name in first}
    assert set(re.findall(r'"(EVALPLATFORM_\w+)"', source)) - listed == {MARK}  # which only jobs set


def test_the_python_interface_is_the_one_listed():
    assert {first[0] for first, _ in rows("interface.md") if first} == set(api.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
