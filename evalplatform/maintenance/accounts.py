import secrets
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from evalplatform.config.home import kept_secret
from evalplatform.maintenance.schema import schema_locked
from workspace.core.errors import InputError

USERNAME = "admin"


def password_file() -> Path:
    return settings.HOME / "admin-password"


def first_password() -> str:
    return kept_secret(password_file(), 12)


def create_first_admin() -> bool:
    """Gives an installation without accounts its first one. Returns whether it did."""
    with schema_locked():  # several servers may start together
        if User.objects.exists():
            return False
        User.objects.create_superuser(USERNAME, password=first_password())
    return True


def create_account(username: str) -> str:
    """Returns its password."""
    password, user = secrets.token_urlsafe(12), User(username=username)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f'Can\'t make the account "{username}". {error.messages[0]}') from error
    user.save()
    return password


def first_password_holds() -> bool:
    user = User.objects.filter(username=USERNAME).first()
    return user is not None and user.check_password(first_password())
