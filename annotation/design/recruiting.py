"""The [recruiting] of a study. How subjects arrive and leave."""

from workspace.fields import SpecPart


class Recruiting(SpecPart):
    pass
