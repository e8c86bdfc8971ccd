import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from modeling.corpora import delete_corpus, store_corpus, store_or_reuse, texts_in
from modeling.models import Corpus
from modeling.text.documents import Document
from tests import factories
from workspace.core.errors import InputError
from workspace.teams.access import default_team

pytestmark = pytest.mark.django_db


def upload(client, *files, **fields):
    uploads = [SimpleUploadedFile(name, content) for name, content in files]
    return client.post(
        "/admin/modeling/corpus/add/", {"uploads": uploads, "text_column": "text", **fields}, follow=True
    )


def test_several_uploads_make_one_corpus(admin_client):
    page = upload(admin_client, ("b.csv", b"text\nTre quattro."), ("a.txt", "Uno è due.".encode())).text
    corpus = Corpus.objects.get()
    assert (corpus.name, corpus.words, list(texts_in(corpus))) == ("a", 5, ["Uno è due.", "Tre quattro."])
    assert "Uno è due." in page


def test_one_broken_upload_stores_nothing(admin_client, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    page = upload(admin_client, ("a.txt", b"Fine."), ("b.jsonl", b'{"text": "ok"}\nnot json')).text
    assert "b.jsonl, line 2: each line must be one whole JSON object." in page
    assert (Corpus.objects.count(), list(tmp_path.iterdir())) == (0, [])


def test_the_same_text_is_stored_once_and_another_gets_its_own_name():
    names = [
        store_or_reuse(default_team(), "news.txt", [Document(text)])[0].name for text in ("A.", "A.", "B.")
    ]
    assert (names, Corpus.objects.count()) == (["news", "news", "news-2"], 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("corpus", "A.", "already a corpus"), ("new", " \n", "no text"), ("a b", "A.", "can't name a corpus")],
)
def test_a_corpus_that_cannot_be_stored_says_why(name, text, message):
    factories.corpus()
    with pytest.raises(InputError, match=message):
        store_corpus(default_team(), name, map(Document, text.split()))


def test_a_corpus_stays_while_a_study_uses_it(admin_client):
    factories.unbuilt()
    with pytest.raises(InputError, match="used by a study"):
        delete_corpus(factories.corpus())
    admin_client.post(f"/admin/modeling/corpus/{factories.corpus().pk}/delete/", {"post": "yes"})
    assert Corpus.objects.count() == 1
