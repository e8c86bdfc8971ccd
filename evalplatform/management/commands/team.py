"""The `team` command makes teams and changes their members."""

from collections.abc import Mapping
from typing import Any

from evalplatform.maintenance.accounts import create_account
from workspace.cli import base
from workspace.models import Membership, Team
from workspace.teams.access import default_team, find_team
from workspace.teams.memberships import create_team, find_account, join, leave


class Command(base.CommandGroup):
    help = "Make teams, and say who is in them."

    def add_actions(self) -> None:
        create = self.action(self.create)
        create.add_argument("slug")
        create.add_argument("--name", default="", help="default: the slug")
        add, remove = self.action(self.add), self.action(self.remove)
        for parser in (add, remove):
            parser.add_argument("slug", help="the team's")
            parser.add_argument("username")
        add.add_argument(
            "--role", choices=Membership.Role.values, default="researcher", help="default: researcher"
        )
        add.add_argument("--new", action="store_true", help="make the account too, and print its password")
        self.action(self.list_teams)

    def is_private(self, options: Mapping[str, Any]) -> bool:
        return bool(options.get("new"))  # it prints the password

    def create(self, slug: str, name: str, **options: Any) -> None:
        """Make a team."""
        create_team(slug, name)
        self.say(f"Made the team. Give it members with: evalplatform team add {slug} USERNAME")

    def add(self, slug: str, username: str, role: str, new: bool, **options: Any) -> None:
        """Add an account to a team, or change its role there."""
        team = find_team(slug)
        if new:
            self.stdout.write(f"Password: {create_account(username)}")
        join(team, find_account(username), role)
        self.say(f'"{username}" is in "{slug}", with the role {role}.')

    def remove(self, slug: str, username: str, **options: Any) -> None:
        """Take an account out of a team."""
        leave(find_team(slug), find_account(username))
        self.say(f'"{username}" has left "{slug}".')

    def list_teams(self, **options: Any) -> None:
        """List the teams and their members."""
        default_team()
        for team in Team.objects.order_by("slug"):
            members = team.memberships.select_related("user").order_by("user__username")
            listed = ", ".join(f"{member.user} ({member.role})" for member in members)
            self.stdout.write(f"{team.slug}\t{team.name}\t{listed}")
