"""The limit on newcomers from one network address. No address is stored."""

from ipaddress import IPv6Address, ip_address, ip_network

from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.models import Arrivals, Study


def network_of(request: HttpRequest) -> str | None:
    """None for this machine: a proxy that hides its visitors would make them all one.

    X-Forwarded-For is not read here, as a visitor can write anything in it. The server takes REMOTE_ADDR
    from it only for a proxy that it has been told to trust.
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


def count_arrival(study: Study, network: str | None, most: int) -> bool:
    """False once the address has sent its most in this hour."""
    if network is None:
        return True
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    key = salted_hmac("arrivals", f"{study.pk}/{hour}/{network}", algorithm="sha256").hexdigest()
    if Arrivals.objects.get_or_create(key=key, defaults={"hour": hour})[1]:
        forget_arrivals()
    return bool(Arrivals.objects.filter(key=key, count__lt=most).update(count=F("count") + 1))


def forget_arrivals() -> None:
    """Those of past hours."""
    Arrivals.objects.filter(hour__lt=timezone.now().replace(minute=0, second=0, microsecond=0)).delete()
