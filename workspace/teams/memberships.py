"""These functions create teams, and add and remove their members."""

from django.contrib.auth.models import User

from workspace.core.errors import InputError
from workspace.core.slugs import check_name
from workspace.models import Team

MAX_NAME = 200


def create_team(slug: str, name: str = "") -> Team:
    check_name(slug, "a team")
    if len(name) > MAX_NAME:
        raise InputError(f"A team's name has at most {MAX_NAME} characters.")
    team, is_new = Team.objects.get_or_create(slug=slug, defaults={"name": name or slug})
    if not is_new:
        raise InputError(f'There is already a team "{slug}".')
    return team


def find_account(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f'There is no account "{username}". Make it in the admin, or with `team add --new`.')


def join(team: Team, user: User, role: str) -> None:
    """Add the user to the team with this role. Someone who is a member already gets the new role."""
    team.memberships.update_or_create(user=user, defaults={"role": role})


def leave(team: Team, user: User) -> None:
    """Remove the user from the team."""
    if not team.memberships.filter(user=user).delete()[0]:
        raise InputError(f'"{user}" is not in the team "{team.slug}".')
