"""Making teams, and giving accounts their roles."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from workspace.core.errors import InputError
from workspace.core.slugs import check_name
from workspace.models import Team

MAX_NAME = 200


def create_team(slug: str, name: str = "") -> Team:
    check_name(slug, "a team")
    if len(name) > MAX_NAME:
        raise InputError(f"A team's name has at most {MAX_NAME} characters.")
    try:
        with transaction.atomic():
            return Team.objects.create(slug=slug, name=name or slug)
    except IntegrityError as error:
        raise InputError(f'There is already a team "{slug}".') from error


def find_account(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f'There is no account "{username}". Make it in the admin, or with `team add --new`.')


def join(team: Team, user: User, role: str) -> None:
    """A member gets the new role."""
    team.memberships.update_or_create(user=user, defaults={"role": role})


def leave(team: Team, user: User) -> None:
    if not team.memberships.filter(user=user).delete()[0]:
        raise InputError(f'"{user}" is not in the team "{team.slug}".')
