from django.conf import settings
from django.db import models


class Team(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    class Role(models.TextChoices):
        RESEARCHER = "researcher"
        VIEWER = "viewer"
        CUSTOM = "custom", "Custom: the account's own permissions"

    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships", verbose_name="account"
    )
    role = models.CharField(max_length=20, choices=Role, default=Role.RESEARCHER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_per_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class TeamOwned(models.Model):
    team = models.ForeignKey(Team, on_delete=models.PROTECT, related_name="+", editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)

    class Meta:
        abstract = True


class Submission(models.Model):
    """One sending of an admin form, by which a repeat is recognised."""

    key = models.CharField(max_length=64, unique=True)  # a hash of the page's token and the form's values
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)
    acted = models.BooleanField(default=False)  # false while its view is at work
    location = models.TextField(blank=True)  # where it led; empty for the form's own address
    messages = models.JSONField(default=list)  # the level and text of each

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
