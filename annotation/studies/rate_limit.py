"""This module limits newcomers and guessed ids from one network address. No address is stored."""

from datetime import datetime
from ipaddress import IPv6Address, ip_address, ip_network

from django.db.models import F
from django.db.models.functions import Greatest
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.models import Arrivals, Study

MOST_TRIES = 30  # of ids that could be guessed, in an hour


def network_of(request: HttpRequest) -> str | None:
    """Return the visitor's network address, or None if it is unknown or this machine's own.

    A proxy on this machine that hides its visitors would otherwise make them all one.

    X-Forwarded-For is not read here, as a visitor can write anything in it. The server takes REMOTE_ADDR from
    it only for a proxy that it has been told to trust.
    """
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_loopback:
        return None
    # One home has a whole /64.
    return str(ip_network((int(address), 64), strict=False) if address.version == 6 else address)


def admit_arrival(study: Study, network: str | None, most: int) -> bool:
    """Count a newcomer, and return False if their network has already sent `most` in this hour."""
    return network is None or _count(_key("arrivals", study, network), most)


def allow_try(study: Study, network: str | None) -> bool:
    """Count a request with an id that its browser has not used before, and return False after too many.

    Visitors whose address is hidden share one count, as this limit turns no newcomer away.
    """
    return _count(_key("tries", study, network), MOST_TRIES)


def forgive_tries(study: Study, network: str | None, tries: int) -> None:
    """Take back the tries of someone who went on to join, so that a lecture hall isn't locked out."""
    Arrivals.objects.filter(key=_key("tries", study, network)).update(count=Greatest(F("count") - tries, 0))


def forget_arrivals() -> None:
    """Delete the counts of past hours."""
    Arrivals.objects.filter(hour__lt=_this_hour()).delete()


def _this_hour() -> datetime:
    return timezone.now().replace(minute=0, second=0, microsecond=0)


def _key(counter: str, study: Study, network: str | None) -> str:
    """Return a keyed hash that names one counter for a study, a network and this hour."""
    return salted_hmac(counter, f"{study.pk}/{_this_hour()}/{network}", algorithm="sha256").hexdigest()


def _count(key: str, most: int) -> bool:
    """Add one to a counter unless it has reached `most`, and return whether it was added."""
    if Arrivals.objects.get_or_create(key=key, defaults={"hour": _this_hour()})[1]:
        forget_arrivals()
    return bool(Arrivals.objects.filter(key=key, count__lt=most).update(count=F("count") + 1))
