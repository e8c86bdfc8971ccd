"""What a subject sees while the database is down, or its disk is full."""

import logging
from collections.abc import Callable
from functools import wraps

from django.db import DataError, Error, IntegrityError, ProgrammingError
from django.http import Http404, HttpRequest, HttpResponse

from annotation.models import Study
from annotation.spec.study import StudySpec
from annotation.subjects.lookups import study_at
from annotation.web.pages import Pages

logger = logging.getLogger(__name__)
UNSEEN = StudySpec.model_construct(slug="", title="Study", tasks=[])
_last_seen: dict[str, StudySpec] = {}  # by slug: without the database, nothing else knows a study's language


def with_study(
    view: Callable[[Pages, Study], HttpResponse],
) -> Callable[[HttpRequest, str], HttpResponse]:
    """Gives a view its study and pages. If the database fails, the subject is asked to try again."""

    @wraps(view)
    def guarded(request: HttpRequest, slug: str) -> HttpResponse:
        try:
            if (study := study_at(slug)) is None:
                raise Http404
            spec = _last_seen[slug] = study.spec
            return view(Pages(request, spec), study)
        except (DataError, IntegrityError, ProgrammingError):
            raise  # our own mistakes, which trying again won't mend
        except Error as error:
            logger.error("A subject of %s was asked to try again: %s", slug, " ".join(str(error).split()))
            return Pages(request, _last_seen.get(slug, UNSEEN)).try_again()

    return guarded
