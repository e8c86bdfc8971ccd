"""A scope says which team a form works for: it may name that team's things, and what it makes goes there."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from workspace.models import Team
from workspace.teams.access import DEFAULT, AnyUser, default_team, teams_allowing

CHOSEN = "workspace.team_chosen"  # marks a request whose page should say which team it works for


@dataclass(frozen=True)
class Scope:
    """A scope holds a form's team, and whether the user may name paths on the server."""

    team: Team
    may_name_paths: bool = False


def scope_in(request: HttpRequest, team: Team) -> Scope:
    """Return the user's scope in a given team. Only a superuser may name paths."""
    return Scope(team, may_name_paths=request.user.is_superuser)


def teams_for(user: AnyUser, permission: str) -> list[Team]:
    """List the teams in which the user has the permission, with the default team first."""
    if user.is_superuser:
        default_team()
    return sorted(teams_allowing(user, permission), key=lambda team: (team.slug != DEFAULT, team.pk))


def team_for(request: HttpRequest, permission: str) -> Team:
    """Return the team that gets a new object: the one that `?team=` names, or else the user's first.

    The choice is in the address, because one kept in the session could be changed from another tab.
    """
    for team in teams_for(request.user, permission):
        if request.GET.get("team", team.slug) == team.slug:
            return team
    raise PermissionDenied


def scope_for(request: HttpRequest, permission: str) -> Scope:
    """Return the scope of a page that adds an object, and have the page say which team gets it."""
    request.META[CHOSEN] = True
    return scope_in(request, team_for(request, permission))
