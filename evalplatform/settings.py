"""Settings come from the environment; docs/reference/interface.md lists the variables."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from evalplatform.config.home import SECRET_FILE, keep_database_private, make_home, read_or_create_secret
from evalplatform.config.public_url import parse_public_url, remembered_url
from evalplatform.config.storage import file_storage
from workspace.core.errors import InputError

HOME = make_home()
SECRET_KEY = os.environ.get("EVALPLATFORM_SECRET_KEY") or read_or_create_secret(HOME / SECRET_FILE, 48)
SECRET_IS_GIVEN = bool(os.environ.get("EVALPLATFORM_SECRET_KEY"))
if SECRET_IS_GIVEN and (len(SECRET_KEY) < 50 or len(set(SECRET_KEY)) < 5):
    raise InputError("EVALPLATFORM_SECRET_KEY needs 50 random characters or more. Try: openssl rand -hex 32")
REDIS_URL = os.environ.get("REDIS_URL", "")
if REDIS_URL and urlsplit(REDIS_URL).scheme not in ("redis", "rediss"):
    raise InputError("REDIS_URL must look like redis://localhost:6379/0.")

PUBLIC_URL = os.environ.get("EVALPLATFORM_PUBLIC_URL", "")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
STATIC_URL = "/static/"
if PUBLIC_URL:
    _public = parse_public_url(PUBLIC_URL)
    PUBLIC_URL = str(_public)
    ALLOWED_HOSTS.append(_public.host)
    CSRF_TRUSTED_ORIGINS = [_public.origin]
    if _public.path:
        FORCE_SCRIPT_NAME = _public.path
        STATIC_URL = f"{_public.path}/static/"
        SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{_public.path}/"
        # Another Django site at the host's root would send its cookies here too, under the usual names.
        SESSION_COOKIE_NAME = "sessionid" + _public.path.replace("/", "-")
        CSRF_COOKIE_NAME = "csrftoken" + _public.path.replace("/", "-")
        MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # its cookie has no path
    if _public.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
        SECURE_SSL_HOST = _public.authority
        SECURE_HSTS_SECONDS = 30 * 24 * 3600
        # These two ask to force https on every subdomain, and for good. Under example.edu/lab, that would
        # shut out other people's sites. It is for the domain's owner to decide, in the proxy.
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SERVED_URL = remembered_url(HOME)  # the public address of the latest `serve`, for printed links alone
PROXY = os.environ.get("EVALPLATFORM_PROXY", "")
IDLE_SECONDS = 120  # after which the server gives up on a client that neither sends nor reads
CSRF_FAILURE_VIEW = "annotation.web.views.cookies_refused"

try:
    _database = dj_database_url.parse(os.environ.get("DATABASE_URL") or "sqlite://")
except ValueError as error:
    raise InputError("DATABASE_URL must look like postgresql://user:password@host/name.") from error
if not os.environ.get("DATABASE_URL"):
    _database["NAME"] = str(HOME / "evalplatform.sqlite3")
if _database["ENGINE"].endswith("sqlite3"):
    if _database["NAME"] != ":memory:":
        keep_database_private(Path(_database["NAME"]))
    # Writers queue for the lock instead of failing, and a commit is on disk before it returns.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:  # a host that is down may not answer at all
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "evalplatform",
    "annotation",
    "modeling",
    "worker",
    "workspace",
    "evalplatform.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalplatform.web.csp.send_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "evalplatform.web.uploads.limit_uploads",  # the CSRF check reads the body only when the view is reached
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "evalplatform.urls"
WSGI_APPLICATION = "evalplatform.wsgi.application"

# The wheel carries the checkout's templates/ inside this package.
_package = Path(__file__).parent
_templates = _package / "templates" if (_package / "templates").is_dir() else _package.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    },
    {  # for subjects' pages, among which a task kind may have its own
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [_templates, _package.parent / "annotation" / "tasks"],
        "OPTIONS": {"environment": "annotation.web.jinja.environment"},
    },
]

WHITENOISE_USE_FINDERS = True  # served from the packages, so there is no collectstatic step
WHITENOISE_MAX_AGE = 600
MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
_megabytes = os.environ.get("EVALPLATFORM_MAX_UPLOAD_MB") or "20000"
if not _megabytes.isdecimal() or not int(_megabytes):
    raise InputError("EVALPLATFORM_MAX_UPLOAD_MB must be a whole number, at least 1.")
MAX_UPLOAD = int(_megabytes) * 10**6

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "workspace.teams.permissions.RoleBackend",
]
# A stranger locks an account for their own address alone, and trying again doesn't prolong that.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "workspace.teams.ip_hash.disguised_address"
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
TIME_ZONE = "UTC"
USE_I18N = False  # subjects' pages take their strings from the study

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "timed": {
            "class": "evalplatform.config.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "filters": {"request": {"()": "evalplatform.config.logs.FailedRequests"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "WARNING", "filters": ["request"]}},
}
