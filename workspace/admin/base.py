"""Base classes for the admin."""

from collections.abc import Callable
from functools import reduce, wraps
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from django.contrib import admin, messages
from django.contrib.auth.context_processors import PermWrapper
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from workspace.admin.edits import Edit
from workspace.admin.filters import discreet
from workspace.core.errors import InputError
from workspace.figures.drawing import FIGURE_TYPES
from workspace.models import Team
from workspace.tables.formats import FORMATS
from workspace.tables.table import Table
from workspace.teams.access import may, memberships_of, teams_allowing, visible
from workspace.teams.permissions import InTeam
from workspace.teams.scopes import CHOSEN, Scope, scope_for, team_for, teams_for

ObjectView = Callable[..., HttpResponseBase]
Filled = TypeVar("Filled", bound=BaseForm)


def admin_url(obj: Any, view: str = "change", *args: object) -> str:
    return reverse(f"admin:{obj._meta.app_label}_{obj._meta.model_name}_{view}", args=[obj.pk, *args])


def download(content: bytes, filename: str, content_type: str) -> FileResponse:
    return FileResponse(BytesIO(content), as_attachment=True, filename=filename, content_type=content_type)


def download_written(write: Callable[[IO[bytes]], None], filename: str) -> FileResponse:
    """For what is too large to hold in memory."""
    file = TemporaryFile()  # noqa: SIM115  (the response closes it)
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename)


def download_table(table: Table, stem: str, file_format: str) -> StreamingHttpResponse:
    if file_format not in FORMATS:
        raise Http404
    chosen = FORMATS[file_format]
    response = StreamingHttpResponse(chosen.pieces(table), content_type=chosen.content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, stem + chosen.suffix))
    return response


def download_figure(draw: Callable[[str], bytes], stem: str, file_format: str) -> FileResponse:
    if file_format not in FIGURE_TYPES:
        raise Http404
    return download(draw(file_format), f"{stem}.{file_format}", FIGURE_TYPES[file_format])


def form_page(
    request: HttpRequest,
    make: Callable[..., Filled],
    act: Callable[[Filled], str | HttpResponse],
    template: str = "admin/form_page.html",
    *,
    edit: Edit | None = None,
    **context: Any,
) -> HttpResponse:
    """`act` takes the valid form and gives an address, or a page. A user's mistake is shown on the form."""
    form = make(request.POST, request.FILES) if request.method == "POST" else make()
    if form.is_valid() and not (edit and edit.conflicts):
        try:
            done = act(form)
            return HttpResponseRedirect(done) if isinstance(done, str) else done
        except InputError as error:
            form.add_error(None, str(error))
    return TemplateResponse(request, template, {"form": form, "edit": edit, **context})


def deleting_page(request: HttpRequest, question: str, delete: Callable[[], str]) -> HttpResponse:
    """Asks first. `delete` gives the address to go to."""
    if request.method == "POST":
        return HttpResponseRedirect(delete())
    return TemplateResponse(request, "admin/form_page.html", {"title": question, "submit": "Delete"})


class TeamAdmin(admin.ModelAdmin):
    """Shows the rows of the user's teams, and allows on each what the user's role in its team does."""

    team_path = "team"  # from the model to its team

    def team_of(self, obj: Any) -> Team:
        return reduce(getattr, self.team_path.split("__"), obj)

    def permission(self, verb: str) -> str:
        return f"{self.opts.app_label}.{verb}_{self.opts.model_name}"

    def allows(self, request: HttpRequest, verb: str, obj: Any = None) -> bool:
        if obj is None:
            return teams_allowing(request.user, self.permission(verb)).exists() or request.user.is_superuser
        return may(request.user, self.permission(verb), self.team_of(obj))

    def scope(self, request: HttpRequest) -> Scope:
        """Of a page that adds a row."""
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
        shown = super().get_list_display(request)
        return [*shown, "team_name"] if _sees_several_teams(request.user) else shown

    @admin.display(description="team")
    def team_name(self, obj: Any) -> str:
        return self.team_of(obj).name

    def get_list_filter(self, request: HttpRequest) -> Any:
        entries = [*super().get_list_filter(request)]
        if _sees_several_teams(request.user):
            entries.append(self.team_path)
        return [discreet(self.model, entry) for entry in entries]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        return {name: (self._guarded(act), *rest) for name, (act, *rest) in actions.items()}

    def _guarded(self, act: Any) -> Any:
        """Django offers an action to whoever may change any row, whichever rows are then chosen."""
        needs = getattr(act, "allowed_permissions", ())
        if "view" in needs:
            return act

        @wraps(act)
        def guarded(pages: TeamAdmin, request: HttpRequest, rows: QuerySet[Any]) -> Any:
            teams = teams_allowing(request.user, self.permission("delete" if "delete" in needs else "change"))
            if rows.exclude(**{f"{self.team_path}__in": teams}).exists():
                raise PermissionDenied
            return act(pages, request, rows)

        return guarded

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        return super().render_change_form(
            request, context | self.in_team(request, kwargs.get("obj")), *args, **kwargs
        )

    def in_team(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        """Context in which `perms` holds for the object's team."""
        return {"perms": PermWrapper(InTeam(request.user, self.team_of(obj)))} if obj else {}


def _sees_several_teams(user: Any) -> bool:
    return (Team.objects if user.is_superuser else memberships_of(user)).count() > 1


class PagesAdmin(TeamAdmin):
    """An admin whose objects have pages and buttons of their own, and change through functions alone."""

    actions: Any = None

    def page(self, route: str, name: str, view: ObjectView, *, needs: str = "view") -> URLPattern:
        """Routes to `view(request, obj, ...)`. A user's mistake returns to the object's page as a message."""

        @wraps(view)
        def with_object(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponseBase:
            obj = self.get_object(request, str(pk))
            if obj is None:
                raise Http404
            if not getattr(self, f"has_{needs}_permission")(request, obj):
                raise PermissionDenied
            try:
                return self.dress(request, view(request, obj, **arguments), obj)
            except InputError as error:
                messages.error(request, str(error))
                return HttpResponseRedirect(admin_url(obj))

        return self._route(f"<int:pk>/{route}", name, with_object, needs)

    def list_page(
        self, name: str, view: Callable[[HttpRequest], HttpResponseBase], *, needs: str = "view"
    ) -> URLPattern:
        """A page that belongs to no one object."""

        def permitted(request: HttpRequest) -> HttpResponseBase:
            if not getattr(self, f"has_{needs}_permission")(request):
                raise PermissionDenied
            return self._adding(request, view) if needs == "add" else self.dress(request, view(request))

        return self._route(f"{name}/", name, permitted, needs)

    def _route(self, route: str, name: str, view: ObjectView, needs: str) -> URLPattern:
        guarded: Any = self.admin_site.admin_view(view)
        guarded.needs = needs  # for whatever walks the routes
        return path(route, guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")

    def button(self, name: str, act: Callable[[Any], object], *, needs: str = "change") -> URLPattern:
        """A POST that calls `act(obj)` and returns to the page named by `back`, or else the object's."""

        @require_POST
        def view(request: HttpRequest, obj: Any) -> HttpResponseBase:
            act(obj)
            back = request.POST.get("back", "")
            return HttpResponseRedirect(
                back if url_has_allowed_host_and_scheme(back, None) else admin_url(obj)
            )

        return self.page(f"{name}/", name, view, needs=needs)

    def add_page(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self._adding(request, self.add_page)

    def _adding(self, request: HttpRequest, view: Callable[[HttpRequest], HttpResponseBase]) -> Any:
        """The page says which team gets the new row, if there is a choice."""
        team, response = team_for(request, self.permission("add")), self.dress(request, view(request))
        if (
            isinstance(response, TemplateResponse)
            and CHOSEN in request.META
            and _sees_several_teams(request.user)
        ):
            others = [other for other in teams_for(request.user, self.permission("add")) if other != team]
            response.context_data = {"for_team": team, "other_teams": others} | (response.context_data or {})
        return response

    def list_urls(self) -> list[URLPattern]:
        """The stock routes, without those that would edit an object's fields directly."""
        return [url for url in super().get_urls() if (url.name or "").endswith(("_changelist", "_add"))]

    def dress(self, request: HttpRequest, response: Any, obj: Any = None) -> Any:
        """Gives a page what the admin's frame needs."""
        if isinstance(response, TemplateResponse):
            frame = self.admin_site.each_context(request) | {
                "opts": self.opts,
                "original": obj,
                "original_url": obj and admin_url(obj),
                "may_change": self.has_change_permission(request, obj),
                **self.in_team(request, obj),
            }
            response.context_data = frame | (response.context_data or {})
        return response
