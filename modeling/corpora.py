"""Storing corpora and reading them back."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile

from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from modeling.models import Corpus
from modeling.text.documents import Document, documents_at, pack, unpacked
from workspace.core.errors import InputError
from workspace.core.slugs import check_name, name_after
from workspace.models import Team
from workspace.storage.folders import open_stored


def store_corpus(team: Team, name: str, documents: Iterable[Document], *, credit: str = "") -> Corpus:
    """Of tidy documents. All or nothing: no row or file remains if reading the documents fails."""
    check_name(name, "a corpus")
    with TemporaryFile() as packed:
        corpus = Corpus(team=team, name=name, credit=credit, **asdict(pack(documents, packed)))
        if not corpus.documents:
            raise InputError(f'There is no text for the corpus "{name}".')
        corpus.file.save(f"corpora/{uuid.uuid4().hex}.jsonl.gz", File(packed), save=False)
    try:
        with transaction.atomic():
            corpus.save()
    except IntegrityError as error:
        corpus.file.delete(save=False)
        raise InputError(f'There is already a corpus called "{name}".') from error
    return corpus


def store_or_reuse(
    team: Team, filename: str, documents: Iterable[Document], *, credit: str = ""
) -> tuple[Corpus, bool]:
    """The team's corpus with the same text, or a new one named after the file; and whether it is new."""
    corpus = store_corpus(team, unused_name(filename), documents, credit=credit)
    if twin := Corpus.objects.filter(team=team, checksum=corpus.checksum, pk__lt=corpus.pk).first():
        delete_corpus(corpus)
        return twin, False
    return corpus, True


def unused_name(filename: str) -> str:
    return name_after(filename, "corpus", lambda name: Corpus.objects.filter(name=name).exists())


def find_corpus(name: str) -> Corpus:
    if corpus := Corpus.objects.filter(name=name).first():
        return corpus
    raise InputError(f'There is no stored corpus called "{name}".')


def corpus_at(
    team: Team,
    name: str,
    path: Path,
    undo: ExitStack,
    text_column: str = "text",
    encoding: str | None = None,
    *,
    language: str | None = None,
) -> Corpus:
    """What is at the path, or else the stored corpus of that name. `undo` removes one that is new."""
    if path.exists():
        documents = documents_at(path, text_column, encoding, language=language)
        corpus, is_new = store_or_reuse(team, path.name, documents)
        if is_new:
            undo.callback(delete_corpus, corpus)
        return corpus
    return corpus_named(team, name, path)


def corpus_named(team: Team, name: str, missing: Path) -> Corpus:
    if stored := Corpus.objects.filter(team=team, name=name).first():
        return stored
    raise InputError(f'There is no file {missing}, and no stored corpus called "{name}".')


def documents_of(corpus: Corpus) -> Iterator[Document]:
    with open_stored(str(corpus.file.name)) as packed:
        yield from unpacked(packed)


def texts_in(corpus: Corpus) -> Iterator[str]:
    return (document.text for document in documents_of(corpus))


def delete_corpus(corpus: Corpus) -> None:
    try:
        corpus.delete()
    except ProtectedError as error:
        raise InputError(f'The corpus "{corpus}" is used by a study or a model, so it stays.') from error
    transaction.on_commit(lambda: corpus.file.delete(save=False))
