from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from evalplatform.home import kept_secret

USERNAME = "admin"


def first_password() -> str:
    return kept_secret(settings.HOME / "admin-password", 12)


@transaction.atomic
def create_first_admin() -> bool:
    """Gives an installation without accounts its first one. Returns whether it did."""
    if User.objects.exists():
        return False
    User.objects.create_superuser(USERNAME, password=first_password())
    return True


def first_password_holds() -> bool:
    user = User.objects.filter(username=USERNAME).first()
    return user is not None and user.check_password(first_password())
