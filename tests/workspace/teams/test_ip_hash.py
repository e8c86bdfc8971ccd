from django.test import RequestFactory

from workspace.teams.ip_hash import disguised_address


def test_an_address_has_the_hash_under_which_the_first_release_stored_its_lockouts(settings):
    settings.SECRET_KEY = "a key"
    request = RequestFactory().get("/", REMOTE_ADDR="192.0.2.7")
    assert disguised_address(request) == "3d65:4c53:3164:accf:1230:1fdc:17e7:1dc0"
