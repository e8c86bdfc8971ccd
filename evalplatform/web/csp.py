"""The content security policy: a page may use only this server's own files."""

from csp.middleware import CSPMiddleware, PolicyParts
from django.http import HttpRequest, HttpResponseBase


class PolicyMiddleware(CSPMiddleware):
    """The middleware that sends the policy, and allows inline styles in SVG figures alone."""

    def get_policy_parts(
        self, request: HttpRequest, response: HttpResponseBase, report_only: bool = False
    ) -> PolicyParts:
        parts = super().get_policy_parts(request, response, report_only)
        if not report_only and response.get("Content-Type", "").startswith("image/svg+xml"):
            parts.update = {"style-src": ["'unsafe-inline'"]}  # a figure's colours are style attributes
        return parts
