import pytest

from evalplatform.server.environ import build_environ

VISITOR, FORGED, PROXY = "192.0.2.1", "192.0.2.2", "192.0.2.3"  # only ever in a request's fields


def environ_of(peer, *headers, path=b"/"):
    scope = {"method": "GET", "raw_path": path, "query_string": b"", "server": ("127.0.0.1", 80)}
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    return build_environ(scope | {"client": (peer, 1), "headers": encoded})


@pytest.mark.parametrize(
    ("proxy", "public_url", "peer", "believed"),
    [
        ("", "", "127.0.0.1", False),
        ("", "https://a.org", "127.0.0.1", True),
        ("", "https://a.org", "::1", True),
        ("", "https://a.org", PROXY, False),
        (PROXY, "https://a.org", "127.0.0.1", False),
        (PROXY, "", PROXY, True),
        (PROXY, "", f"::ffff:{PROXY}", True),
        ("*", "", PROXY, True),
    ],
)
def test_only_the_address_that_a_trusted_proxy_wrote_is_believed(settings, proxy, public_url, peer, believed):
    settings.PROXY, settings.PUBLIC_URL = proxy, public_url
    environ = environ_of(
        peer,
        ("x-forwarded-for", FORGED),
        ("x-forwarded-for", f"{FORGED}, {VISITOR}"),
        ("x_forwarded_for", FORGED),
        ("x-forwarded-proto", "https"),
    )
    expected = (VISITOR, "https") if believed else (peer, "http")
    assert (environ["REMOTE_ADDR"], environ["wsgi.url_scheme"]) == expected


@pytest.mark.parametrize(
    ("written", "address"),
    [(f"{VISITOR}:4431", VISITOR), ("[2001:db8::7]:80", "2001:db8::7"), ("2001:db8::7", "2001:db8::7")],
)
def test_a_forwarded_address_loses_its_port(settings, written, address):
    settings.PROXY = PROXY
    assert environ_of(PROXY, ("x-forwarded-for", written))["REMOTE_ADDR"] == address


def test_a_path_is_decoded_as_wsgi_asks_and_has_one_leading_slash():
    assert environ_of(VISITOR, path=b"//s/citt%C3%A0")["PATH_INFO"].encode("latin-1").decode() == "/s/città"
