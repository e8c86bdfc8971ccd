"""Made-up labelled texts. Each class is fond of its own nouns."""

import csv
from dataclasses import asdict
from random import Random

from modeling.classifiers.data.texts import LabelledCorpus, LabelledText
from tests.texts import ADJECTIVES, NOUNS, VERBS

FOND_OF = {"alto": NOUNS[0:3], "basso": NOUNS[3:6], "medio": NOUNS[6:9]}
COLUMNS = ["id", "label", "text", "author", "prompt", "proficiency", "split"]


def written_by(label, rng, clauses=6, fondness=0.9):
    def noun():
        return rng.choice(FOND_OF[label] if rng.random() < fondness else NOUNS)

    return " e ".join(
        f"il {noun()} {rng.choice(ADJECTIVES)} {rng.choice(VERBS)} un {noun()}" for _ in range(clauses)
    )


def labelled_texts(sizes=None, splits=("",), fondness=0.9):
    """Two texts to an author, and authors in turn to each of the splits."""
    rng, texts = Random(0), []
    for label, size in (sizes or dict.fromkeys(FOND_OF, 24)).items():
        for n in range(size):
            text, author = written_by(label, rng, rng.randint(4, 8), fondness), n // 2
            about = [f"{label[0]}{author}", f"P{author % 4}", ["low", "high"][n % 2]]
            texts.append(LabelledText(str(len(texts) + 1), label, text, *about, splits[author % len(splits)]))
    return texts


def labelled_corpus(texts=None):
    return LabelledCorpus("essays.csv", texts or labelled_texts(), "table")


def write_labelled(path, texts=None):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(map(asdict, texts or labelled_texts()))
    return path
