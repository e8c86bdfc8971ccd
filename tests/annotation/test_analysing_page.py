import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

pytestmark = pytest.mark.django_db
JUDGEMENTS = b"subject,item,system_a,system_b,answer\n1,1,X,Y,a\n1,2,X,Y,b\n2,1,X,Y,a\n2,2,X,Y,5\n"


def test_invalid_answers_count_as_abstentions_only_on_request(admin_client):
    def is_analysed(**options):
        fields = {"file": SimpleUploadedFile("pairs.csv", JUDGEMENTS), "task": "pairwise", **options}
        return "report" in admin_client.post("/admin/annotation/study/analyse/", fields).context

    assert (is_analysed(), is_analysed(abstain="on")) == (False, True)
