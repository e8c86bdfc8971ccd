import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from modeling.models import Evaluation, TrainedModel
from tests import factories
from tests.modeling.training.tiny import chain, finished, run_next, started
from worker.queueing import cancel
from workspace.admin.pages_admin import admin_url
from workspace.teams.access import default_team
from workspace.teams.memberships import join

pytestmark = pytest.mark.django_db
NEW_MODEL, NEW_EVALUATION = "/admin/modeling/trainedmodel/add/", "/admin/modeling/evaluation/add/"


def test_a_chain_is_trained_and_downloaded(admin_client):
    admin_client.post(f"{NEW_MODEL}?kind=markov", {"name": "chain", f"source-{factories.corpus().pk}": "on"})
    model = finished(TrainedModel.objects.get())
    assert "New study of this model" in admin_client.get(admin_url(model)).text
    archive = ZipFile(BytesIO(admin_client.get(admin_url(model, "download")).getvalue()))
    assert archive.namelist() == ["chain/README.md", "chain/chain.npz"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"source": ""}, "needs from 1 to 50 sources"), ({"prefix": "{title}"}, "needs a title")],
)
def test_a_mistake_comes_back_on_the_form(admin_client, fields, message):
    given = {f"{key}-{factories.corpus().pk}": value for key, value in ({"source": "on"} | fields).items()}
    assert message in admin_client.post(NEW_MODEL, {"name": "tiny", **given}).text
    assert TrainedModel.objects.count() == 0


def test_a_stopped_model_resumes_with_another_rate(admin_client):
    model = started()
    run_next(model)
    cancel(model.job)
    admin_client.post(admin_url(model, "resume"), {"learning_rate": "0.005"})
    assert finished(model).settings.learning_rate == 0.005
    assert admin_client.get(admin_url(model, "curves", "pdf")).getvalue().startswith(b"%PDF")


def test_perplexity_has_a_row_for_the_held_out_text_and_for_each_upload(admin_client):
    chain()
    files = [SimpleUploadedFile("è.txt", "Il caffè nuovo.".encode("utf-16"))]
    admin_client.post(
        f"{NEW_EVALUATION}?kind=perplexity", {"model": "chain", "held_out": "on", "files": files}
    )
    evaluation = Evaluation.objects.get()
    factories.run_here(evaluation.job)
    rows = json.loads(admin_client.get(admin_url(evaluation, "export", "perplexity", "json")).getvalue())[
        "rows"
    ]
    assert [(row["corpus"], row["tokens"]) for row in rows][1:] == [("è.txt", 4)]
    assert "corpus-held-out" in admin_client.get(admin_url(evaluation)).text


def test_one_who_may_only_look_starts_and_deletes_nothing(client, django_user_model):
    model, user = chain(), django_user_model.objects.create(username="reader", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    join(default_team(), user, "custom")
    client.force_login(user)
    routes = [NEW_MODEL, NEW_EVALUATION, admin_url(model, "resume"), admin_url(model, "delete")]
    assert [client.post(route).status_code for route in routes] == [403] * 4
    assert client.get(admin_url(model)).status_code == 200
