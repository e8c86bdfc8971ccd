"""These functions decide who may see and change a team's things. A superuser may do everything everywhere."""

from typing import TypeVar

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Model, QuerySet

from workspace.core.errors import InputError
from workspace.models import Membership, Team

AnyUser = User | AnonymousUser
Row = TypeVar("Row", bound=Model)
DEFAULT = "default"
TEAM_APPS = ("annotation", "modeling", "worker")  # a role gives no permission in any other app


def default_team() -> Team:
    """Return the default team, and create it if it doesn't exist yet."""
    return Team.objects.get_or_create(slug=DEFAULT, defaults={"name": "Default team"})[0]


def find_team(slug: str | None) -> Team:
    """Return the team with this slug, or the default team for None."""
    if slug in (None, DEFAULT):
        return default_team()
    if team := Team.objects.filter(slug=slug).first():
        return team
    raise InputError(f'There is no team "{slug}". `evalplatform team list` shows them.')


def memberships_of(user: AnyUser) -> QuerySet[Membership]:
    """Return the user's memberships. A deactivated account has none."""
    return Membership.objects.filter(user=user.pk) if user.is_active else Membership.objects.none()


def sees_several_teams(user: AnyUser) -> bool:
    return (Team.objects if user.is_superuser else memberships_of(user)).count() > 1


def is_admitted(user: AnyUser) -> bool:
    """Return whether the user may log in to the admin."""
    return user.is_active and (user.is_staff or memberships_of(user).exists())


def visible(user: AnyUser, queryset: QuerySet[Row], path: str = "team") -> QuerySet[Row]:
    """Keep the rows that the user may see in their teams. `path` is the lookup from a row to its team."""
    if user.is_active and user.is_superuser:
        return queryset
    memberships = memberships_of(user)
    app, model = queryset.model._meta.app_label, queryset.model._meta.model_name
    permissions = {f"{app}.{verb}_{model}" for verb in ("view", "change", "delete")}
    if permissions.isdisjoint(ModelBackend().get_all_permissions(user)):
        memberships = memberships.exclude(role=Membership.Role.CUSTOM)
    return queryset.filter(**{f"{path}__in": memberships.values("team")})


def teams_allowing(user: AnyUser, permission: str) -> QuerySet[Team]:
    """Return the teams in which the user has a permission, such as annotation.add_study."""
    if user.is_active and user.is_superuser:
        return Team.objects.all()
    app, _, codename = permission.partition(".")
    if app not in TEAM_APPS:
        return Team.objects.none()
    allows = {
        Membership.Role.RESEARCHER: True,
        Membership.Role.VIEWER: codename.startswith("view_"),
        Membership.Role.CUSTOM: ModelBackend().has_perm(user, permission),
    }
    memberships = memberships_of(user).filter(role__in=[role for role in allows if allows[role]])
    return Team.objects.filter(pk__in=memberships.values("team"))


def may(user: AnyUser, permission: str, team: Team) -> bool:
    """Return whether the user has the permission in this team."""
    return teams_allowing(user, permission).filter(pk=team.pk).exists()
