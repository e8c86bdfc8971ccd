"""A visitor's address, in a form that can be counted but not read."""

from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from django.http import HttpRequest
from django.utils.crypto import salted_hmac


def disguised_address(request: HttpRequest) -> str:
    """A keyed hash, written as an IPv6 address to fit a column that is meant for one."""
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):  # one connection has a whole IPv6 network
        address = str(IPv6Address(address).ipv4_mapped or IPv6Network((address, 64), strict=False))
    return str(IPv6Address(salted_hmac(__name__, address, algorithm="sha256").digest()[:16]))
