"""This module sends the content security policy, which lets a page use only this server's own files."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
FOR_FIGURES = f"{POLICY}; style-src 'unsafe-inline'"  # an SVG figure's colours are style attributes


def send_policy(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Return the middleware that sends the policy. django-csp would build it anew for every response."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_figure = response.get("Content-Type", "").startswith("image/svg+xml")
        response["Content-Security-Policy"] = FOR_FIGURES if is_figure else POLICY
        return response

    return middleware
