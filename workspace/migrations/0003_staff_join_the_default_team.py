from typing import Any

from django.conf import settings
from django.db import migrations


def join(apps: Any, schema_editor: Any) -> None:
    """Staff saw everything that their permissions allowed, and all of it was the default team's."""
    staff = apps.get_model(settings.AUTH_USER_MODEL).objects.filter(is_staff=True, is_superuser=False)
    for user in staff:
        team, _ = apps.get_model("workspace", "Team").objects.get_or_create(
            slug="default", defaults={"name": "Default team"}
        )
        team.memberships.get_or_create(user=user, defaults={"role": "custom"})


class Migration(migrations.Migration):
    dependencies = [("workspace", "0002_memberships")]

    operations = [migrations.RunPython(join, migrations.RunPython.noop)]
