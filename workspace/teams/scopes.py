"""For whom a form works: the team whose things it may name, and which gets what it makes."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from workspace.models import Team
from workspace.teams.access import DEFAULT, default_team, teams_allowing

CHOSEN = "workspace.team_chosen"  # marks a request whose page should say which team it works for


@dataclass(frozen=True)
class Scope:
    team: Team
    may_name_paths: bool = False


def scope_in(request: HttpRequest, team: Team) -> Scope:
    return Scope(team, may_name_paths=request.user.is_superuser)


def teams_for(user: Any, permission: str) -> list[Team]:
    """The default team comes first."""
    if user.is_superuser:
        default_team()
    return sorted(teams_allowing(user, permission), key=lambda team: (team.slug != DEFAULT, team.pk))


def team_for(request: HttpRequest, permission: str) -> Team:
    """Of something new. The address names it, as a session's choice could change in another tab."""
    for team in teams_for(request.user, permission):
        if request.GET.get("team", team.slug) == team.slug:
            return team
    raise PermissionDenied


def scope_for(request: HttpRequest, permission: str) -> Scope:
    request.META[CHOSEN] = True
    return scope_in(request, team_for(request, permission))
