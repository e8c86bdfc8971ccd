"""This module holds the base class that keeps every admin to the user's teams and roles."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any

from django.contrib import admin
from django.contrib.auth.context_processors import PermWrapper
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from workspace.admin.filters import limited_to_listed_rows
from workspace.models import Team
from workspace.teams.access import may, sees_several_teams, teams_allowing, visible
from workspace.teams.permissions import InTeam
from workspace.teams.scopes import Scope, scope_for


class TeamAdmin(admin.ModelAdmin):
    """This admin shows the rows of the user's teams, and allows on each what the user's role there does."""

    team_path = "team"  # the lookup that leads from the model to its team

    def team_of(self, obj: Model) -> Team:
        return attrgetter(self.team_path.replace("__", "."))(obj)

    def permission(self, verb: str) -> str:
        """Return the name of the model's permission for a verb, such as annotation.add_study for "add"."""
        return f"{self.opts.app_label}.{verb}_{self.opts.model_name}"

    def allows(self, request: HttpRequest, verb: str, obj: Model | None = None) -> bool:
        """Return whether the user may do this in the object's team or, without an object, in any team."""
        if obj is None:
            return teams_allowing(request.user, self.permission(verb)).exists() or request.user.is_superuser
        return may(request.user, self.permission(verb), self.team_of(obj))

    def scope(self, request: HttpRequest) -> Scope:
        """Return the scope of a page that adds a row, which names the team that gets the row."""
        return scope_for(request, self.permission("add"))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, "add")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "view", obj) or self.allows(request, "change", obj)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "change", obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "delete", obj)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return visible(request.user, super().get_queryset(request), self.team_path)

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = super().get_list_display(request)
        return [*columns, "team_name"] if sees_several_teams(request.user) else columns

    @admin.display(description="team")
    def team_name(self, obj: Model) -> str:
        return self.team_of(obj).name

    def get_list_filter(self, request: HttpRequest) -> Any:
        entries = [*super().get_list_filter(request)]
        if sees_several_teams(request.user):
            entries.append(self.team_path)
        return [limited_to_listed_rows(self.model, entry) for entry in entries]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        return {name: (self._guarded(action), *rest) for name, (action, *rest) in actions.items()}

    def _guarded(self, action: Callable[..., object]) -> Callable[..., object]:
        """Wrap a list's action so that it refuses rows of a team in which the user may not do it.

        Django offers an action to whoever may change any row, whichever rows are then chosen.
        """
        needs = getattr(action, "allowed_permissions", ())
        if "view" in needs:
            return action

        @wraps(action)
        def guarded(model_admin: TeamAdmin, request: HttpRequest, rows: QuerySet[Model]) -> object:
            teams = teams_allowing(request.user, self.permission("delete" if "delete" in needs else "change"))
            if rows.exclude(**{f"{self.team_path}__in": teams}).exists():
                raise PermissionDenied
            return action(model_admin, request, rows)

        return guarded

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= self.team_permissions(request, kwargs.get("obj"))
        return super().render_change_form(request, context, *args, **kwargs)

    def team_permissions(self, request: HttpRequest, obj: Model | None) -> dict[str, PermWrapper]:
        """Return template context whose `perms` are the user's permissions in the object's team."""
        return {"perms": PermWrapper(InTeam(request.user, self.team_of(obj)))} if obj else {}
