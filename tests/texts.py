"""Made-up Italian, regular enough for a tiny model to learn in seconds."""

import csv
from random import Random

NOUNS = [
    "città",
    "ponte",
    "mare",
    "vento",
    "caffè",
    "libro",
    "treno",
    "fiume",
    "lunedì",
    "giardino",
    "teatro",
]
ADJECTIVES = ["antico", "nuovo", "grande", "lento", "chiaro", "verde", "più vicino", "così bello"]
VERBS = ["guarda", "cerca", "trova", "segue", "porterà", "ricorda", "lascia"]
JOINTS = [" e", " perché", ", però", " mentre", ", ma"]


def made_up_sentences(count, seed=0):
    rng = Random(seed)

    def clause():
        return f"il {rng.choice(NOUNS)} {rng.choice(ADJECTIVES)} {rng.choice(VERBS)} un {rng.choice(NOUNS)}"

    def sentence():
        text = clause() + "".join(f"{rng.choice(JOINTS)} {clause()}" for _ in range(rng.randint(1, 4)))
        return f"{text.capitalize()}."

    return [sentence() for _ in range(count)]


def made_up_texts(items, systems, conditions):
    """Distinct texts that say nothing of their cell, by (item, system, condition)."""
    cells = [(str(i), s, c) for i in range(1, items + 1) for s in systems for c in conditions]
    distinct = dict.fromkeys(
        " ".join(s.split()[:20]) for s in made_up_sentences(8 * len(cells) + 20) if len(s.split()) > 20
    )
    return dict(zip(cells, list(distinct)[: len(cells)], strict=True))


def write_stimuli(path, texts):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("item", "system", "condition", "text"), *((*c, t) for c, t in texts.items())]
        )
    return path
