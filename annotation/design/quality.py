"""The [quality] of a study. What keeps answers careful."""

from workspace.fields import SpecPart


class Quality(SpecPart):
    pass
