"""This module defines the WSGI application, which our server runs, as any other WSGI server can."""

import os
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from evalplatform.config.public_url import mounted, parse_public_url

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalplatform.settings")
application: WSGIApplication = get_wsgi_application()
if settings.PUBLIC_URL:
    application = mounted(application, parse_public_url(settings.PUBLIC_URL))
