from typing import Any

from django import template

from annotation.generation.prompts import PROMPT_FORMATS
from annotation.models import Study
from annotation.stimuli.continuations import files_of, has_prompts

register = template.Library()


@register.simple_tag
def supply_of(study: Study) -> dict[str, Any]:
    """Empty for a study without a "file" system."""
    files = files_of(study)
    return {"files": files, "is_drawn": has_prompts(study), "formats": PROMPT_FORMATS} if files else {}
