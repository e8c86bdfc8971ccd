"""This module creates accounts for the command line: the first admin, and members of teams."""

import secrets
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from evalplatform.config.home import read_or_create_secret
from evalplatform.maintenance.schema import schema_locked
from workspace.core.errors import InputError

USERNAME = "admin"


def password_file() -> Path:
    """Return the path of the file that holds the first admin's password."""
    return settings.HOME / "admin-password"


def first_password() -> str:
    """Return the password that was generated for the first admin."""
    return read_or_create_secret(password_file(), 12)


def create_first_admin() -> bool:
    """Create the admin if the installation has no account yet, and return whether it was created."""
    with schema_locked():  # several servers may start together
        if User.objects.exists():
            return False
        User.objects.create_superuser(USERNAME, password=first_password())
    return True


def create_account(username: str) -> str:
    """Create an account with a random password, and return the password."""
    password, user = secrets.token_urlsafe(12), User(username=username)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f'Can\'t make the account "{username}". {error.messages[0]}') from error
    user.save()
    return password


def has_first_password() -> bool:
    """Return whether the first admin still has the generated password."""
    user = User.objects.filter(username=USERNAME).first()
    return user is not None and user.check_password(first_password())
