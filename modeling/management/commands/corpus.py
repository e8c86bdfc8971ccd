from pathlib import Path
from typing import Any

from modeling.corpora import delete_corpus, find_corpus, store_corpus, unused_name
from modeling.models import Corpus
from modeling.text.documents import documents_at
from workspace.commands import CommandGroup
from workspace.phrasing import counted
from workspace.teams import default_team


class Command(CommandGroup):
    help = "Add, list and delete corpora."

    def add_actions(self) -> None:
        add = self.action(self.add)
        add.add_argument("path", type=Path)
        add.add_argument("--name", help="default: the file's name")
        add.add_argument("--credit", default="", help="where the text comes from")
        add.add_argument("--text-column", default="text", help="in CSV and JSONL (default: text)")
        add.add_argument("--encoding", help="only if it isn't UTF-8, UTF-16 or Windows-1252")
        self.action(self.list)
        self.action(self.delete).add_argument("name")

    def add(
        self, path: Path, name: str, credit: str, text_column: str, encoding: str, **options: Any
    ) -> None:
        """Store plain text, CSV or JSONL, gzipped or not, or a folder of them."""
        documents = documents_at(path, text_column, encoding)
        self._print(store_corpus(default_team(), name or unused_name(path.name), documents, credit=credit))

    def list(self, **options: Any) -> None:
        """List the stored corpora."""
        for corpus in Corpus.objects.all():
            self._print(corpus)

    def delete(self, name: str, **options: Any) -> None:
        """Delete a corpus that no study uses."""
        delete_corpus(find_corpus(name))

    def _print(self, corpus: Corpus) -> None:
        self.stdout.write(
            f"{corpus.name}\t{counted(corpus.documents, 'document')}\t{counted(corpus.words, 'word')}"
        )
