"""These functions serve an admin page that shows one form, and acts when the form is sent."""

from collections.abc import Callable
from typing import TypeVar

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from workspace.admin.edit_conflicts import Edit
from workspace.core.errors import InputError

AnyForm = TypeVar("AnyForm", bound=BaseForm)


def form_page(
    request: HttpRequest,
    make: Callable[..., AnyForm],
    act: Callable[[AnyForm], str | HttpResponse],
    template: str = "admin/form_page.html",
    *,
    edit: Edit | None = None,
    **context: object,
) -> HttpResponse:
    """Show the form that `make` builds, and pass it to `act` once it is valid and has no conflicts.

    `act` returns a page, or an address to redirect to. If it raises InputError, the form shows the message.
    """
    form = make(request.POST, request.FILES) if request.method == "POST" else make()
    if form.is_valid() and not (edit and edit.conflicts):
        try:
            result = act(form)
            return HttpResponseRedirect(result) if isinstance(result, str) else result
        except InputError as error:
            form.add_error(None, str(error))
    return TemplateResponse(request, template, {"form": form, "edit": edit, **context})


def deleting_page(request: HttpRequest, question: str, delete: Callable[[], str]) -> HttpResponse:
    """Ask the user to confirm, then call `delete` and redirect to the address that it returns."""
    if request.method == "POST":
        return HttpResponseRedirect(delete())
    return TemplateResponse(request, "admin/form_page.html", {"title": question, "submit": "Delete"})
