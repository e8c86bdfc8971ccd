"""Base classes for the admin."""

from collections.abc import Callable
from functools import wraps
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.forms import BaseForm
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
)
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from workspace.errors import InputError
from workspace.figures import FIGURE_TYPES
from workspace.tables.table import Table
from workspace.tables.writing import FORMATS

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


def download_table(table: Table, stem: str, file_format: str) -> FileResponse:
    if file_format not in FORMATS:
        raise Http404
    chosen = FORMATS[file_format]
    return download(chosen.write(table), stem + chosen.suffix, chosen.content_type)


def download_figure(draw: Callable[[str], bytes], stem: str, file_format: str) -> FileResponse:
    if file_format not in FIGURE_TYPES:
        raise Http404
    return download(draw(file_format), f"{stem}.{file_format}", FIGURE_TYPES[file_format])


def form_page(
    request: HttpRequest,
    make: Callable[..., Filled],
    act: Callable[[Filled], str | HttpResponse],
    template: str = "admin/form_page.html",
    **context: Any,
) -> HttpResponse:
    """`act` takes the valid form and gives an address, or a page. A user's mistake is shown on the form."""
    form = make(request.POST, request.FILES) if request.method == "POST" else make()
    if form.is_valid():
        try:
            done = act(form)
            return HttpResponseRedirect(done) if isinstance(done, str) else done
        except InputError as error:
            form.add_error(None, str(error))
    return TemplateResponse(request, template, {"form": form, **context})


def deleting_page(request: HttpRequest, question: str, delete: Callable[[], str]) -> HttpResponse:
    """Asks first. `delete` gives the address to go to."""
    if request.method == "POST":
        return HttpResponseRedirect(delete())
    return TemplateResponse(request, "admin/form_page.html", {"title": question, "submit": "Delete"})


class TeamAdmin(admin.ModelAdmin):
    team_path = "team"  # from the model to its team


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

        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(f"<int:pk>/{route}", self.admin_site.admin_view(with_object), name=full_name)

    def list_page(
        self, name: str, view: Callable[[HttpRequest], HttpResponseBase], *, needs: str = "view"
    ) -> URLPattern:
        """A page that belongs to no one object."""

        def permitted(request: HttpRequest) -> HttpResponseBase:
            if not getattr(self, f"has_{needs}_permission")(request):
                raise PermissionDenied
            return self.dress(request, view(request))

        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(f"{name}/", self.admin_site.admin_view(permitted), name=full_name)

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
        return self.dress(request, self.add_page(request))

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
            }
            response.context_data = frame | (response.context_data or {})
        return response
