from workspace.models import Team


def default_team() -> Team:
    team, _ = Team.objects.get_or_create(slug="default", defaults={"name": "Default team"})
    return team
