"""This module shows one item in all its versions, as in Table 4 of the GePpeTto paper."""

from dataclasses import dataclass

from annotation.generation.cutting import cut
from annotation.models import Item, Study
from workspace.core.errors import InputError
from workspace.tables.table import Table, columns


@dataclass(frozen=True)
class Version:
    """A version is an item's text for one system and condition, and how it was generated."""

    system: str
    condition: str
    text: str  # empty for a missing cell
    prompt: str = ""
    redraws: int = 0
    backoffs: int = 0
    is_missing: bool = False  # a stored text may be empty too

    @property
    def completion(self) -> str:
        """Return the part of the text that follows the prompt."""
        return self.text[len(self.prompt) :]


def find_item(study: Study, label: str) -> Item:
    if item := study.items.filter(label=label).first():
        return item
    raise InputError(f'"{study.slug}" has no item "{label}".')


def versions_of(item: Item) -> list[Version]:
    """Return an item's version for every system and condition, including those whose text is missing."""
    study, design = item.study, item.study.spec.design
    texts = {(s.system, s.condition): s.text for s in item.stimuli.all()}
    generations = {(g.system, g.prompt_length): g for g in item.generations.all()}

    def version(system: str, condition: str) -> Version:
        text = texts.get((system, condition), "")
        if not generations:
            return Version(system, condition, text, is_missing=(system, condition) not in texts)
        generation = generations[system, design.conditions[condition][0]]
        prompt = cut(text, generation.prompt_length, design.unit)
        return Version(system, condition, text, prompt, len(generation.redraws), generation.backoffs)

    return [version(system, condition) for system in study.systems for condition in study.conditions]


def prompts_in(versions: list[Version]) -> list[str]:
    """Return the distinct prompts of an item's versions. A ready-made item has none."""
    return list(dict.fromkeys(version.prompt for version in versions if version.prompt))


def item_table(item: Item) -> Table:
    """Build a table of an item's versions, with its prompts as notes."""
    versions = versions_of(item)
    prompts = [f"Prompt: {prompt}" for prompt in prompts_in(versions)]
    header = columns("system", "condition", "text")
    return Table(f"Item {item}", header, [[v.system, v.condition, v.text] for v in versions], prompts)
