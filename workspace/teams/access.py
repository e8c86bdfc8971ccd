"""Who sees a team's things, and who may change them. A superuser may do everything in every team."""

from typing import Any, TypeVar

from django.contrib.auth.backends import ModelBackend
from django.db.models import Model, QuerySet

from workspace.core.errors import InputError
from workspace.models import Membership, Team

Row = TypeVar("Row", bound=Model)
DEFAULT = "default"
TEAM_APPS = ("annotation", "modeling", "worker")  # a role gives no permission in any other


def default_team() -> Team:
    team, _ = Team.objects.get_or_create(slug=DEFAULT, defaults={"name": "Default team"})
    return team


def find_team(slug: str | None) -> Team:
    if slug in (None, DEFAULT):
        return default_team()
    if team := Team.objects.filter(slug=slug).first():
        return team
    raise InputError(f'There is no team "{slug}". `evalplatform team list` shows them.')


def memberships_of(user: Any) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user) if user.is_active else Membership.objects.none()


def is_admitted(user: Any) -> bool:
    """To the admin."""
    return user.is_active and (user.is_staff or memberships_of(user).exists())


def visible(user: Any, queryset: QuerySet[Row], path: str = "team") -> QuerySet[Row]:
    """The rows of the user's teams. `path` leads from a row to its team."""
    if user.is_active and user.is_superuser:
        return queryset
    memberships = memberships_of(user)
    app, model = queryset.model._meta.app_label, queryset.model._meta.model_name
    if not any(
        ModelBackend().has_perm(user, f"{app}.{verb}_{model}") for verb in ("view", "change", "delete")
    ):
        memberships = memberships.exclude(role=Membership.Role.CUSTOM)
    return queryset.filter(**{f"{path}__in": memberships.values("team")})


def teams_allowing(user: Any, permission: str) -> QuerySet[Team]:
    """Those in which the user has a permission such as annotation.add_study."""
    if user.is_active and user.is_superuser:
        return Team.objects.all()
    app, _, codename = permission.partition(".")
    allows = {
        Membership.Role.RESEARCHER: app in TEAM_APPS,
        Membership.Role.VIEWER: app in TEAM_APPS and codename.startswith("view_"),
        Membership.Role.CUSTOM: app in TEAM_APPS and ModelBackend().has_perm(user, permission),
    }
    memberships = memberships_of(user).filter(role__in=[role for role in allows if allows[role]])
    return Team.objects.filter(pk__in=memberships.values("team"))


def may(user: Any, permission: str, team: Team) -> bool:
    return teams_allowing(user, permission).filter(pk=team.pk).exists()


def may_change(user: Any, team: Team) -> bool:
    """Anything of the team's. With a custom role, that takes the permission to add or change studies."""
    return any(may(user, f"annotation.{verb}_study", team) for verb in ("add", "change"))
