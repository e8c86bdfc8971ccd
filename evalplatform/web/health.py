"""This module serves the health check, for a monitor or a proxy."""

import logging

from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from workspace.core.errors import first_line
from workspace.models import Team

logger = logging.getLogger(__name__)


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """Report whether subjects can be served, which takes only the database.

    They need neither Redis nor a worker, so those are left to `doctor`.
    """
    try:
        Team.objects.exists()
    except Error as error:
        logger.error("%s doesn't answer: %s", connection.display_name, first_line(error))
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})
