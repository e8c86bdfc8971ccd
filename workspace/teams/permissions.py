"""This module presents team roles as Django permissions, for the admin and for templates."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.backends import BaseBackend

from workspace.models import Membership, Team
from workspace.teams.access import TEAM_APPS, AnyUser, may, memberships_of, teams_allowing


class RoleBackend(BaseBackend):
    """This backend grants the permissions that a user has in at least one team.

    Code that acts on an object must also check the permission in that object's team.
    """

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        return obj is None and teams_allowing(user_obj, perm).exists()

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return (
            app_label in TEAM_APPS and memberships_of(user_obj).exclude(role=Membership.Role.CUSTOM).exists()
        )


@dataclass(frozen=True)
class InTeam:
    """This stands in for the user in a template's `perms`, so that a page offers what its team allows."""

    user: AnyUser
    team: Team

    def has_perm(self, permission: str) -> bool:
        return may(self.user, permission, self.team)

    def has_module_perms(self, app_label: str) -> bool:
        return self.user.has_module_perms(app_label)
