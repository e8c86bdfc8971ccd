import logging

import pytest

from evalplatform.config.logs import RedactingFormatter
from tests import factories


@pytest.mark.parametrize(
    ("message", "written"),
    [
        ("from 203.0.113.9:4431, at 12:40:54", "from [address]:4431, at 12:40:54"),
        ("from [2001:db8::7]:80 and ::ffff:203.0.113.9.", "from [[address]]:80 and [address]."),
        ("on 127.0.0.1, 0.0.0.0 and ::1", "on 127.0.0.1, 0.0.0.0 and ::1"),
        (
            "Referer https://a.org/s/a/?PROLIFIC_PID=5f&b=2 is odd",
            "Referer https://a.org/s/a/?[query] is odd",
        ),
        ("unique\nDETAIL:  Key (token)=(5f) exists.\nIs it?", "unique\nDETAIL: [row]\nIs it?"),
        ("c10::Error in std::bad_alloc", "c10::Error in std::bad_alloc"),
    ],
)
def test_an_entry_holds_no_address_query_or_row(message, written):
    assert RedactingFormatter().format(logging.makeLogRecord({"msg": message})) == written


def test_a_traceback_is_kept_and_treated_alike():
    with pytest.raises(ValueError) as raised:
        int(".".join(["203", "0", "113", "9"]))
    record = logging.makeLogRecord({"msg": "Oh", "exc_info": (raised.type, raised.value, raised.tb)})
    lines = RedactingFormatter().format(record).splitlines()
    assert (lines[1], lines[-1][-11:]) == ("Traceback (most recent call last):", "'[address]'")


@pytest.mark.django_db
def test_refused_requests_are_logged_without_their_ids_and_others_not_at_all(client, caplog):
    factories.opened()
    for url in (
        "/s/study/?PROLIFIC_PID=5f",
        "/s/study/?PROLIFIC_PID=!",
        "/s/study/5f",
        "/s/study&id=5f",
        "/s/gone/",
    ):
        client.get(url)
    assert caplog.messages == [
        "400 GET /s/study/",
        "404 GET /s/study...",
        "404 GET /s/study...",
        "404 GET /s/gone/",
    ]
