"""This module hashes a visitor's IP address, so that their requests can be counted without storing it."""

from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

SALT = "workspace.addresses"  # stored lockouts were hashed with it, so it must not change


def disguised_address(request: HttpRequest) -> str:
    """Return a keyed hash of the visitor's address, written as an IPv6 address to fit such a column."""
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):  # one connection has a whole IPv6 network
        address = str(IPv6Address(address).ipv4_mapped or IPv6Network((address, 64), strict=False))
    return str(IPv6Address(salted_hmac(SALT, address, algorithm="sha256").digest()[:16]))
