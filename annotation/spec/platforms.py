"""How recruiting platforms name a subject, and where they want them back."""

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
    """Who a platform or an invitation says that a visitor is. Empty for the plain link."""

    platform: str = ""
    outside_id: str = ""
    submission: str = ""

    @property
    def is_guessable(self) -> bool:
        return bool(self.outside_id) and self.platform != INVITATION and not RANDOM_ID.search(self.outside_id)


class BrokenLink(Exception):
    """An id that can't be one, such as a placeholder that the platform did not fill in."""


def origin_in(query: Mapping[str, str], recruiting: Recruiting) -> Origin:
    own = [(recruiting.platform, recruiting.id_parameter)] if recruiting.id_parameter else []
    for name, parameter in [*own, *((name, known.parameter) for name, known in PLATFORMS.items())]:
        if parameter in query:
            if not OUTSIDE_ID.fullmatch(outside_id := query[parameter].strip()):
                raise BrokenLink
            submission = query.get(PLATFORMS.get(name, OTHER).submission, "")
            return Origin(name, outside_id, submission if OUTSIDE_ID.fullmatch(submission) else "")
    return Origin()


def may_be_replacement(origin: Origin, recruiting: Recruiting) -> bool:
    """Say whether the newcomer's platform sends someone else in place of whoever gives up."""
    if origin.platform == "other":
        return recruiting.platform_replaces
    return PLATFORMS.get(origin.platform, OTHER).replaces


@dataclass(frozen=True)
class Exit:
    code: str = ""
    link: str = ""


def shared_code(recruiting: Recruiting, secret: str, outcome: Outcome) -> str:
    digest = sha256(f"{secret}/{outcome}".encode()).digest()
    return recruiting.codes.get(outcome) or "".join(CODE_LETTERS[b % len(CODE_LETTERS)] for b in digest[:8])


def code_for(
    recruiting: Recruiting, secret: str, outcome: Outcome, origin: Origin, own_code: str = ""
) -> str:
    """`own_code` is a subject's personal one, which is theirs if they complete and no other applies."""
    if PLATFORMS.get(origin.platform, OTHER).shares_codes or outcome in recruiting.codes:
        return shared_code(recruiting, secret, outcome)
    return own_code if outcome == Outcome.COMPLETED else ""


def exit_with(code: str, recruiting: Recruiting, outcome: Outcome, origin: Origin) -> Exit:
    """Add to a code the link that takes it back to the platform."""
    link = recruiting.links.get(outcome, PLATFORMS.get(origin.platform, OTHER).link)
    for mark, value in (("{id}", origin.outside_id.removeprefix(INVITED)), ("{code}", code)):
        link = link.replace(mark, quote(value, safe="")) if value or mark not in link else ""
    return Exit(code, link)


def exit_for(recruiting: Recruiting, secret: str, outcome: Outcome, origin: Origin) -> Exit:
    """Return the code and link of a visitor who is not stored."""
    return exit_with(code_for(recruiting, secret, outcome, origin), recruiting, outcome, origin)
