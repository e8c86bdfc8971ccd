from django.db import models


class Team(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name


class TeamOwned(models.Model):
    team = models.ForeignKey(Team, on_delete=models.PROTECT, related_name="+", editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)

    class Meta:
        abstract = True
