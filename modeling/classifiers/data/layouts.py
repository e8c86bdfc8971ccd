"""This module reads learner corpora as they are distributed.

Each reader returns None for a corpus of another layout.
"""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from modeling.classifiers.data.texts import DEV, TEST, TRAIN, LabelledCorpus, LabelledText
from workspace.core.phrasing import counted, listed
from workspace.files.folders import Folder
from workspace.files.rows import read_rows
from workspace.files.text import TextFile

TOEFL11, SHARED_TASK, ICLE, PELIC = "toefl11", "nli2017", "icle", "pelic"
HEAD = 5000  # characters within which a table's header is looked for
FIRST = ("1", "1.0")
PAPERS_CODES = {"DEU": "GER", "FRA": "FRE", "ZHO": "CHI"}
ICLE_CODE = re.compile(r"\A\s*<[^<>\n]*>")  # as in <ICLE-FR-UCL-0027.2>, which gives the label away


def read_toefl11(folder: Folder, version: str) -> LabelledCorpus | None:
    """Read TOEFL11, with the essays in the `version` "tokenized" or "original"."""
    roots = {path.parents[2] for path in folder.files if path.parent.parent.name == "responses"}
    index = next((root / "index.csv" for root in sorted(roots) if root / "index.csv" in folder.files), None)
    if index is None:
        return None
    splits: dict[str, str] = {}
    for part, split in (("training", TRAIN), ("dev", DEV), ("test", TEST)):
        if (path := index.with_name(f"index-{part}.csv")) in folder.files:
            # They have no header, and only their first column can be trusted.
            names = re.findall(r'^"?([^\s,;"]+)', folder.read(path).text, re.MULTILINE)
            splits |= dict.fromkeys(names, split)
    texts = []
    for row in read_rows(folder.read(index), ["Filename", "Prompt", "Language", "Score Level"]):
        name, language = row.cells["Filename"], row.cells["Language"]
        texts.append(
            LabelledText(
                id=name.removesuffix(".txt"),
                label=PAPERS_CODES.get(language, language),
                text=folder.read(index.parent / "responses" / version / name).text.strip(),
                prompt=row.cells["Prompt"],
                proficiency=row.cells["Score Level"],
                split=splits.get(name, ""),
            )
        )
    return _corpus(folder.name, texts, TOEFL11)


def read_shared_task(folder: Folder, version: str) -> LabelledCorpus | None:
    """Read the essays of the 2017 shared task on native language identification."""
    texts = []
    for split in (TRAIN, DEV, TEST):
        labels = next((p for p in folder.files if p.match(f"labels/{split}/labels.{split}.csv")), None)
        if labels is None:
            continue
        essays = labels.parents[2] / "essays" / split / version
        # A spreadsheet drops the ids' leading zeros.
        paths = {path.stem.lstrip("0"): path for path in folder.files if path.parent == essays}
        for row in read_rows(folder.read(labels), ["test_taker_id", "essay_prompt", "L1"]):
            taker = row.cells["test_taker_id"]
            path = paths.get(taker.lstrip("0"), essays / f"{taker}.txt")
            text = folder.read(path).text.strip()
            language, prompt = row.cells["L1"], row.cells["essay_prompt"]
            texts.append(LabelledText(path.stem, language, text, prompt=prompt, split=split))
    return _corpus(folder.name, texts, SHARED_TASK) if texts else None


def read_icle(folder: Folder) -> LabelledCorpus | None:
    """Read ICLE's essays, with the languages in their metadata.csv."""
    tables = (folder.read(path) for path in folder.files if path.name.lower() == "metadata.csv")
    metadata = next((table for table in tables if "native language" in table.text[:HEAD].lower()), None)
    if metadata is None:
        return None
    essays: dict[str, PurePosixPath] = {p.stem: p for p in folder.files if p.suffix.lower() == ".txt"}
    texts, absent = [], []
    for row in read_rows(metadata, ["File name", "Native language"], ["Title"]):
        name = row.cells["File name"].removesuffix(".txt")
        if name in essays:
            text = ICLE_CODE.sub("", folder.read(essays[name]).text).strip()
            language, title = row.cells["Native language"], row.cells.get("Title", "")
            texts.append(LabelledText(name, language, text, prompt=title))
        else:
            absent.append(name)
    unlisted = essays.keys() - {text.id for text in texts}
    notes = left_out(absent, "without a file") + left_out(sorted(unlisted), "not in metadata.csv")
    return _corpus(folder.name, texts, ICLE, notes)


def read_pelic(file: TextFile) -> LabelledCorpus | None:
    """Read the first version of each of PELIC's answers.

    Later versions are revisions of the same text, often after a teacher's corrections.
    """
    if not re.search(r"answer.id.*anon.id|anon.id.*answer.id", file.text[:HEAD], re.IGNORECASE):
        return None
    columns = ["answer_id", "anon_id", "L1", "question_id", "version", "text"]
    rows = [row.cells for row in read_rows(file, columns, ["level_id"])]
    texts = [
        LabelledText(
            r["answer_id"], r["L1"], r["text"], r["anon_id"], r["question_id"], r.get("level_id", "")
        )
        for r in rows
        if r["version"] in FIRST
    ]
    revised = [row["answer_id"] for row in rows if row["version"] not in FIRST]
    return _corpus(file.name, texts, PELIC, left_out(revised, "as later versions"))


def _corpus(name: str, texts: list[LabelledText], layout: str, notes: Iterable[str] = ()) -> LabelledCorpus:
    """Build a corpus that leaves out and names its blank texts, as users can't correct a distributed one."""
    kept = [text for text in texts if text.text and text.label]
    blank = [text.id for text in texts if not (text.text and text.label)]
    return LabelledCorpus(name, kept, layout, [*notes, *left_out(blank, "without words or a language")])


def left_out(ids: list[str], why: str) -> list[str]:
    """Return a note that names the texts that were left out and why, or no note if there are none."""
    return [f"Left out {counted(len(ids), 'text')} {why}: {listed(ids, 5)}."] if ids else []


def read_released_corpus(source: TextFile | Folder, version: str) -> LabelledCorpus | None:
    """Read a corpus with whichever reader knows its layout. `version` is "tokenized" or "original"."""
    if isinstance(source, TextFile):
        return read_pelic(source)
    if pelic := next((path for path in source.files if path.name == "PELIC_compiled.csv"), None):
        return read_pelic(source.read(pelic))
    return read_toefl11(source, version) or read_shared_task(source, version) or read_icle(source)
