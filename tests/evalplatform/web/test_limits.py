"""Uploads and failed logins."""

import os
import socket
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client

from modeling.models import Corpus
from tests.teams import client_of, member

pytestmark = pytest.mark.django_db
HERE, ELSEWHERE = "192.0.2.1", "192.0.2.2"  # only ever in a request's fields


def log_in(password, address=HERE, username="ada"):
    fields = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/admin/login/", fields)


def test_ten_failures_lock_one_account_for_one_address_and_a_quarter_of_an_hour(caplog):
    member(own="viewer"), member("bo", own="viewer")
    assert [log_in("wrong").status_code for _ in range(10)] == [200] * 9 + [429]
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=14))
    refused = log_in("correct horse")
    assert (refused.status_code, "Try again in 15 minutes" in refused.text) == (429, True)
    assert (
        log_in("correct horse", ELSEWHERE).status_code
        == log_in("correct horse", username="bo").status_code
        == 302
    )
    stored = str([list(model.objects.values()) for model in apps.get_app_config("axes").get_models()])
    assert [word in stored + caplog.text for word in ("ada", HERE, "wrong")] == [True, False, False]
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=2))
    assert log_in("correct horse").status_code == 302  # so trying meanwhile did not prolong it


def test_a_whole_ipv6_network_counts_as_one_address():
    assert [log_in("wrong", f"2001:db8::{n}").status_code for n in range(10)][-1] == 429
    assert log_in("wrong", "2001:db8:0:1::1").status_code == 200


@pytest.mark.parametrize("username", ["a" * 300, "a\0b", ""])
def test_an_impossible_username_is_only_a_failed_login(username):
    assert log_in("wrong", username=username).status_code == 200


def test_an_upload_is_refused_past_the_limit(settings, client):
    def upload(sender, size):
        file = SimpleUploadedFile("a.txt", b"Some words here.\n\n" * (size // 18))
        return sender.post("/admin/modeling/corpus/add/", {"uploads": [file], "text_column": "text"})

    settings.MAX_UPLOAD, researcher = 3 * 10**6, client_of(member(own="researcher"))
    assert [
        (reply.status_code, reply.text)
        for reply in (upload(researcher, 3_100_000), upload(client, 2_100_000))
    ] == [
        (413, "One upload can have at most 3.0 MB. Compress it, or use the command line."),
        (413, "Without logging in, a request can have at most 2.0 MB."),
    ]
    assert (upload(researcher, 2_100_000).status_code, Corpus.objects.count()) == (302, 1)


@pytest.mark.django_db(transaction=True)
def test_the_server_judges_an_upload_by_its_headers_and_a_proxys_clients_by_their_addresses(installation):
    def answer(path, *headers, body=""):
        with socket.create_connection(("127.0.0.1", installation.port), timeout=60) as link:
            lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", "Connection: close", *headers, "", body]
            link.sendall("\r\n".join(lines).encode())
            return link.recv(1000).decode().split()[1]

    def announce(size, *headers):
        return answer(
            "/admin/modeling/corpus/add/", f"Content-Length: {size}", "Expect: 100-continue", *headers
        )

    def fail_login(address):
        body = f"username=ada&password=wrong&csrfmiddlewaretoken={'a' * 32}"
        form = ["Content-Type: application/x-www-form-urlencoded", f"Content-Length: {len(body)}"]
        return answer(
            "/admin/login/", *form, f"Cookie: csrftoken={'a' * 32}", f"X-Forwarded-For: {address}", body=body
        )

    cookie = f"Cookie: sessionid={client_of(member(own='researcher')).session.session_key}"
    installation.env = os.environ | {
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "EVALPLATFORM_PUBLIC_URL": installation.url,
    }
    installation.serve()
    assert [announce(size, cookie) for size in (20 * 10**9, 20 * 10**9 + 1)] == ["100", "413"]
    assert [announce(size, "Cookie: sessionid=made-up-key") for size in (2 * 10**6, 2 * 10**6 + 1)] == [
        "100",
        "413",
    ]
    assert [fail_login(address) for address in [HERE] * 10 + [ELSEWHERE]][-3:] == ["200", "429", "200"]
    assert HERE not in installation.log.read_text()
