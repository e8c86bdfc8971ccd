"""Storing corpora and reading them back."""

import gzip
import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from modeling.models import Corpus
from modeling.text.documents import tidy
from workspace.errors import InputError
from workspace.models import Team
from workspace.naming import check_name, name_after


def store_corpus(team: Team, name: str, documents: Iterable[str], *, credit: str = "") -> Corpus:
    """All or nothing: no row or file remains if reading the documents fails."""
    check_name(name, "a corpus")
    corpus = Corpus(team=team, name=name, credit=credit, documents=0, words=0)
    checksum = hashlib.sha256()
    with TemporaryFile() as packed:
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3) as lines:
            for document in filter(None, map(tidy, documents)):
                line = json.dumps({"text": document}, ensure_ascii=False).encode() + b"\n"
                lines.write(line)
                checksum.update(line)
                corpus.documents += 1
                corpus.words += len(document.split())
        if not corpus.documents:
            raise InputError(f'There is no text for the corpus "{name}".')
        corpus.checksum = checksum.hexdigest()
        corpus.file.save(f"corpora/{uuid.uuid4().hex}.jsonl.gz", File(packed), save=False)
    try:
        with transaction.atomic():
            corpus.save()
    except IntegrityError as error:
        corpus.file.delete(save=False)
        raise InputError(f'There is already a corpus called "{name}".') from error
    return corpus


def store_or_reuse(team: Team, filename: str, documents: Iterable[str]) -> tuple[Corpus, bool]:
    """The team's corpus with the same text, or a new one named after the file; and whether it is new."""
    corpus = store_corpus(team, unused_name(filename), documents)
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


def documents_of(corpus: Corpus) -> Iterator[str]:
    with corpus.file.storage.open(str(corpus.file.name)) as packed, gzip.open(packed) as lines:
        for line in lines:
            yield json.loads(line)["text"]


def delete_corpus(corpus: Corpus) -> None:
    try:
        corpus.delete()
    except ProtectedError as error:
        raise InputError(f'The corpus "{corpus}" is used by a study, so it stays.') from error
    transaction.on_commit(lambda: corpus.file.delete(save=False))
