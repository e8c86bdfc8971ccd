"""Learner corpora as they are distributed. Each reader returns None for a corpus that isn't its own."""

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
    """`version` is "tokenized" or "original"."""
    roots = {path.parents[2] for path in folder.files if path.parent.parent.name == "responses"}
    index = next((root / "index.csv" for root in sorted(roots) if root / "index.csv" in folder.files), None)
    if index is None:
        return None
    splits: dict[str, str] = {}
    for part, split in (("training", TRAIN), ("dev", DEV), ("test", TEST)):
        if (path := index.with_name(f"index-{part}.csv")) in folder.files:
            # They have no header, and only their first column can be trusted.
            splits |= dict.fromkeys(
                re.findall(r'^"?([^\s,;"]+)', folder.read(path).text, re.MULTILINE), split
            )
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
            texts.append(
                LabelledText(path.stem, row.cells["L1"], text, prompt=row.cells["essay_prompt"], split=split)
            )
    return _corpus(folder.name, texts, SHARED_TASK) if texts else None


def read_icle(folder: Folder, version: str) -> LabelledCorpus | None:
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
            texts.append(
                LabelledText(name, row.cells["Native language"], text, prompt=row.cells.get("Title", ""))
            )
        else:
            absent.append(name)
    unlisted = essays.keys() - {text.id for text in texts}
    notes = left_out(absent, "without a file") + left_out(sorted(unlisted), "not in metadata.csv")
    return _corpus(folder.name, texts, ICLE, notes)


def read_pelic(file: TextFile) -> LabelledCorpus | None:
    """Later versions of an answer are revisions of one text, often after a teacher's corrections."""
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
    """A user can't be asked to mend a distributed corpus, so its blanks are left out and named."""
    blank = left_out(
        [text.id for text in texts if not (text.text and text.label)], "without words or a language"
    )
    return LabelledCorpus(
        name, [text for text in texts if text.text and text.label], layout, [*notes, *blank]
    )


def left_out(ids: list[str], why: str) -> list[str]:
    return [f"Left out {counted(len(ids), 'text')} {why}: {listed(ids, 5)}."] if ids else []
