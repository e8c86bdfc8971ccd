import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

pytestmark = pytest.mark.django_db
JUDGEMENTS = b"subject,item,system_a,system_b,answer\n1,1,X,Y,a\n1,2,X,Y,b\n2,1,X,Y,a\n2,2,X,Y,5\n"


def test_invalid_answers_count_as_abstentions_only_on_request(admin_client):
    def is_analysed(**options):
        fields = {"file": SimpleUploadedFile("pairs.csv", JUDGEMENTS), "task": "pairwise", **options}
        return "report" in admin_client.post("/admin/annotation/study/analyse/", fields).context

    assert (is_analysed(), is_analysed(abstain="on")) == (False, True)


def test_ratings_on_a_slider_are_drawn_as_scores(admin_client):
    ratings = SimpleUploadedFile("r.csv", b"subject,item,system,answer\n1,1,X,12.5\n1,1,Y,80\n")
    fields = {"file": ratings, "task": "rating", "ends": "0 to 90"}
    page = admin_client.post("/admin/annotation/study/analyse/", fields)
    assert len(page.context["figures"]) == 1 and "Ratings run from 0 to 90." in page.text
