"""The `corpus` command adds, lists and deletes corpora."""

from pathlib import Path
from typing import Any

from modeling.corpora import delete_corpus, find_corpus, store_corpus, unused_name
from modeling.models import Corpus
from modeling.text.reading import documents_at
from workspace.cli.base import CommandGroup
from workspace.cli.flags import add_corpus_reading, add_team
from workspace.core.phrasing import counted
from workspace.teams.access import find_team


class Command(CommandGroup):
    help = "Add, list and delete corpora."

    def add_actions(self) -> None:
        add = self.action(self.add)
        add.add_argument("path", type=Path)
        add.add_argument("--name", help="default: the file's name")
        add.add_argument("--credit", default="", help="where the text comes from")
        add_corpus_reading(add)
        add_team(add)
        self.action(self.list)
        self.action(self.delete).add_argument("name")

    def add(
        self, path: Path, name: str, credit: str, text_column: str, encoding: str, **options: Any
    ) -> None:
        """Store plain text, CSV, JSONL or WikiExtractor's output, packed or not, or a folder of them."""
        documents = documents_at(path, text_column, encoding)
        with self.busy(f"Storing {path.name}"):
            corpus = store_corpus(
                find_team(options["team"]), name or unused_name(path.name), documents, credit=credit
            )
        self._print(corpus)

    def list(self, **options: Any) -> None:
        """List the stored corpora."""
        for corpus in Corpus.objects.all():
            self._print(corpus)

    def delete(self, name: str, **options: Any) -> None:
        """Delete a corpus that no study or model uses."""
        delete_corpus(find_corpus(name))

    def _print(self, corpus: Corpus) -> None:
        self.stdout.write(
            f"{corpus.name}\t{counted(corpus.documents, 'document')}\t{counted(corpus.words, 'word')}"
        )
