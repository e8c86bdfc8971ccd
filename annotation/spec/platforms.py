"""This module knows how recruiting platforms identify subjects, and which codes and links take them back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import quote

from annotation.spec.recruiting import Outcome, Recruiting

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # without those that look alike
OUTSIDE_ID = re.compile(r"[A-Za-z0-9][\w.@+-]{0,99}", re.ASCII)
RANDOM_ID = re.compile(r"(?:[0-9a-f]-?){20}", re.IGNORECASE)  # as Prolific's and Connect's are
INVITATION = "invitation"
INVITED = "invited:"  # starts an invitation's id. No link's id has a colon, so none can pose as one.


@dataclass(frozen=True)
class Platform:
    """This class describes the conventions of one recruiting platform."""

    title: str
    parameter: str
    query: str = ""  # what the researcher's link ends in there
    submission: str = ""  # the parameter that names this attempt
    shares_codes: bool = False  # it expects one code for each outcome, and not for each subject
    link: str = ""
    replaces: bool = False  # it sends someone else in place of whoever gives up


PLATFORMS = {
    "prolific": Platform(
        "Prolific",
        "PROLIFIC_PID",
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        "SESSION_ID",
        shares_codes=True,
        link="https://app.prolific.com/submissions/complete?cc={code}",
        replaces=True,
    ),
    "connect": Platform(
        "Connect", "participantId", submission="assignmentId", shares_codes=True, replaces=True
    ),
    "sona": Platform("SONA", "survey_code", "?survey_code=%SURVEY_CODE%"),
}
OTHER = Platform("", "")


@dataclass(frozen=True)
class Origin:
    """An origin is a visitor's identity, as a platform or an invitation gives it.

    It is empty for the plain link.
    """

    platform: str = ""
    outside_id: str = ""
    submission: str = ""

    @property
    def is_guessable(self) -> bool:
        """Return whether someone else could guess the id, as they could a short number from SONA."""
        return bool(self.outside_id) and self.platform != INVITATION and not RANDOM_ID.search(self.outside_id)


class BrokenLink(Exception):
    """This error says that a link's id is invalid, such as a placeholder that the platform left unfilled."""


def platforms_by_parameter(recruiting: Recruiting) -> dict[str, str]:
    """Map each URL parameter that may hold an id to its platform. The study's own comes first, and wins."""
    custom = {recruiting.id_parameter: recruiting.platform} if recruiting.id_parameter else {}
    return custom | {platform.parameter: name for name, platform in PLATFORMS.items()} | custom


def origin_in(query: Mapping[str, str], recruiting: Recruiting) -> Origin:
    """Return the identity in a link's query parameters. Raise BrokenLink if its id is not valid."""
    for parameter, name in platforms_by_parameter(recruiting).items():
        if parameter in query:
            if not OUTSIDE_ID.fullmatch(outside_id := query[parameter].strip()):
                raise BrokenLink
            submission = query.get(PLATFORMS.get(name, OTHER).submission, "")
            return Origin(name, outside_id, submission if OUTSIDE_ID.fullmatch(submission) else "")
    return Origin()


def may_be_replacement(origin: Origin, recruiting: Recruiting) -> bool:
    """Return whether the newcomer's platform sends someone else in place of whoever gives up."""
    if origin.platform == "other":
        return recruiting.platform_replaces
    return PLATFORMS.get(origin.platform, OTHER).replaces


@dataclass(frozen=True)
class Exit:
    """An exit is the code and the return link that a visitor gets on leaving. Either may be empty."""

    code: str = ""
    link: str = ""


def shared_code(recruiting: Recruiting, secret: str, outcome: Outcome) -> str:
    """Return the code that is the same for everyone with this outcome.

    It is the one in the spec, or else one that is derived from the study's secret.
    """
    digest = sha256(f"{secret}/{outcome}".encode()).digest()
    return recruiting.codes.get(outcome) or "".join(CODE_LETTERS[b % len(CODE_LETTERS)] for b in digest[:8])


def code_for(
    recruiting: Recruiting, secret: str, outcome: Outcome, origin: Origin, own_code: str = ""
) -> str:
    """Return the code to show for an outcome, which may be empty.

    `own_code` is the subject's personal code. They get it if they complete the study and no shared code
    applies.
    """
    if PLATFORMS.get(origin.platform, OTHER).shares_codes or outcome in recruiting.codes:
        return shared_code(recruiting, secret, outcome)
    return own_code if outcome == Outcome.COMPLETED else ""


def exit_with(code: str, recruiting: Recruiting, outcome: Outcome, origin: Origin) -> Exit:
    """Return a code together with the link that takes it back to the platform."""
    link = recruiting.links.get(outcome, PLATFORMS.get(origin.platform, OTHER).link)
    for placeholder, value in (("{id}", origin.outside_id.removeprefix(INVITED)), ("{code}", code)):
        link = link.replace(placeholder, quote(value, safe="")) if value or placeholder not in link else ""
    return Exit(code, link)


def exit_for(recruiting: Recruiting, secret: str, outcome: Outcome, origin: Origin) -> Exit:
    """Return the code and link for a visitor who is not stored."""
    return exit_with(code_for(recruiting, secret, outcome, origin), recruiting, outcome, origin)
