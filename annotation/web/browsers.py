"""This module handles a subject's cookies, and the seal that ties a page to the person who was shown it."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from hashlib import sha256
from typing import Self

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from annotation.models import BROWSER_DIGITS, Person, Study, new_token

TOKEN_COOKIE, RESUMED_COOKIE = "subject", "resumed"


def seal(study: Study, token: str, person: Person | None = None) -> str:
    """Return a value that stands for this person alone, and gives away neither their token nor their id.

    A seat's trials never change, so with a trial's number it also names the texts. The time of consent tells
    apart two people who have had one primary key, before and after a backup was restored.
    """
    who = f"{person.pk}/{person.consented_at.timestamp()}" if person else ""
    return sha256(f"{study.code_secret}/{token}/{who}".encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Browser:
    """This is what a browser's cookies hold for one study."""

    token: str  # empty until it has been given one
    resumed: str = ""  # the seal of the person whose id it brought, and who consented in another browser

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        cookies = (request.COOKIES.get(name, "") for name in (TOKEN_COOKIE, RESUMED_COOKIE))
        return cls(*(cookie if re.fullmatch("[0-9a-f]{32}", cookie) else "" for cookie in cookies))

    def took_consent_of(self, person: Person) -> bool:
        return self.token == person.token

    def has_served(self, study: Study, person: Person) -> bool:
        """Tell whether the person has consented or resumed in this browser."""
        return self.took_consent_of(person) or self.resumed == seal(study, person.token, person)

    def serving(self, study: Study, person: Person) -> Self:
        """Return the same browser, which remembers that the person has used it."""
        return (
            self
            if self.has_served(study, person)
            else replace(self, resumed=seal(study, person.token, person))
        )

    def handed_on(self) -> "Browser":
        """Return the same browser, which has forgotten everyone who used it."""
        return Browser(self.token[:BROWSER_DIGITS] + new_token()[BROWSER_DIGITS:])

    def save(self, request: HttpRequest, response: HttpResponse) -> None:
        """Set the changed cookies. A token comes before a seat, so a double click is one subject."""
        for name, value in ((TOKEN_COOKIE, self.token or new_token()), (RESUMED_COOKIE, self.resumed)):
            if value != request.COOKIES.get(name, ""):
                response.set_cookie(
                    name,
                    value,
                    max_age=timedelta(days=365 if value else 0),
                    path=request.path,
                    secure=settings.SESSION_COOKIE_SECURE,
                    httponly=True,
                    samesite="Lax",
                )
