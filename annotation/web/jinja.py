"""This module sets up the template engine of subjects' pages.

It is Jinja, which renders a trial for less CPU than Django's.
"""

from typing import Any

from django.template.defaultfilters import linebreaks_filter, linebreaksbr
from django.templatetags.static import static
from jinja2 import Environment


def environment(**options: Any) -> Environment:
    """Build the environment from Django's options, which escape every value."""
    jinja = Environment(**options)
    jinja.globals["static"] = static("annotation/")
    jinja.filters |= {"linebreaks": linebreaks_filter, "linebreaksbr": linebreaksbr}
    return jinja
