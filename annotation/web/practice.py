"""The pages of a task's practice. No answer to them is stored."""

from django.http import HttpResponse

from annotation.spec.recruiting import Practice
from annotation.web.pages import Pages


def practice_pages(practice: list[Practice]) -> list[tuple[str, int]]:
    """Each page's sort, and the number of its practice trial."""
    pages = []
    for number, one in enumerate(practice, 1):
        pages += [("trial", number), *([("feedback", number)] if one.feedback else [])]
    return [*pages, ("over", len(practice))] if pages else []


def practice_page(pages: Pages, practice: list[Practice], place: int, size: int) -> HttpResponse | None:
    """None once a POST has passed it. `place` counts from 1, and a real trial shows `size` texts."""
    sort, number = practice_pages(practice)[place - 1]
    one = practice[number - 1]
    if sort == "trial":
        form = pages.form(number, one.texts[:size], one.source or "")
        return None if form.is_valid() else pages.practice(place, number, len(practice), form)
    if pages.request.method == "POST":
        return None
    if sort == "feedback":
        return pages.interlude(
            "practice_feedback", {"trial": -place}, text=one.feedback, texts=one.texts[:size]
        )
    return pages.interlude("practice_over", {"trial": -place})
