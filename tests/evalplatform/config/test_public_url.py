"""The public address, and the headers and health route that go with serving."""

import pytest
from django.urls import reverse

from evalplatform.config.public_url import mounted, parse_public_url
from tests.teams import client_of, member, study_of, team
from workspace.core.errors import InputError


@pytest.mark.parametrize(
    ("given", "url", "origin"),
    [
        ("https://Example.org:443/", "https://example.org", "https://example.org"),
        ("http://lab.local:8000", "http://lab.local:8000", "http://lab.local:8000"),
        ("https://example.org/~ada/Lab/", "https://example.org/~ada/Lab", "https://example.org"),
        ("http://[::1]:81/a", "http://[::1]:81/a", "http://[::1]:81"),
    ],
)
def test_an_address_is_written_as_a_browser_would(given, url, origin):
    parsed = parse_public_url(given)
    assert (str(parsed), parsed.origin) == (url, origin)


@pytest.mark.parametrize(
    "given",
    [
        "a.org",
        "ftp://a.org",
        "https://",
        "https://a.org:99999",
        "https://u@a.org",
        "https://a.org/../b",
        "https://a.org/?b=1",
        "https://a.org/#b",
        "https://a.org//b",
        "https://a.org/b c",
    ],
)
def test_what_cannot_be_an_address_is_refused(given):
    with pytest.raises(InputError, match="must look like"):
        parse_public_url(given)


@pytest.mark.parametrize(
    ("sent", "seen"), [("/lab/s/a/", "/s/a/"), ("/s/a/", "/s/a/"), ("/lab", ""), ("/labour/", "/labour/")]
)
def test_a_proxy_may_keep_the_sub_path_or_strip_it(sent, seen):
    application = mounted(lambda environ, _: environ, parse_public_url("https://a.org/lab"))
    assert application({"PATH_INFO": sent}, None) == {"PATH_INFO": seen, "wsgi.url_scheme": "https"}


def test_the_deployment_check_is_clean_with_an_https_address_and_a_shared_secret(installation):
    installation.env |= {
        "EVALPLATFORM_PUBLIC_URL": "https://example.org/lab",
        "EVALPLATFORM_SECRET_KEY": "0123456789abcdef" * 4,
    }
    assert "no issues (2 silenced)" in installation.run("check", "--deploy", "--fail-level", "DEBUG")
    assert not (installation.home / "secret-key").exists()


def test_a_weak_secret_is_refused(installation):
    installation.env["EVALPLATFORM_SECRET_KEY"] = "change-me"
    assert installation.attempt("serve").stderr.startswith("EVALPLATFORM_SECRET_KEY needs 50 random")


@pytest.mark.django_db
def test_pages_allow_nothing_inline_but_a_figure_keeps_its_colours():
    study = study_of(team("own"))
    client = client_of(member(own="viewer"))
    for url in (f"/s/{study.slug}/", "/admin/", "/admin/login/", "/nowhere"):
        policy = client.get(url).headers["Content-Security-Policy"]
        assert ("default-src 'self'" in policy, "unsafe" in policy) == (True, False), url
    figure = client.get(reverse("admin:annotation_study_figure", args=[study.pk, "ranking", "svg"]))
    unsafe = [part for part in figure.headers["Content-Security-Policy"].split("; ") if "unsafe" in part]
    assert unsafe == ["style-src 'unsafe-inline'"]


@pytest.mark.django_db
def test_the_health_route_needs_no_account(client):
    reply = client.get("/health/")
    assert (reply.status_code, reply.json(), reply.cookies) == (200, {"status": "ok"}, {})
