"""This module reads classifications that were collected elsewhere."""

import re

from annotation.tasks.base.reader import AnswerReader

SPELLINGS = {
    "yes": ("yes", "y", "true", "1", "1.0"),
    "no": ("no", "n", "false", "0", "0.0"),
    "cant_tell": ("canttell", "cannottell", "ct"),
}


class ClassificationReader(AnswerReader):
    """This reader accepts the usual spellings of yes, no and "can't tell"."""

    machine_answer = "yes"

    def read(self, text: str, systems: int) -> str:
        bare = re.sub(r"[\s_'’`´]", "", text.casefold())
        for answer, spellings in SPELLINGS.items():
            if bare in spellings:
                return answer
        raise ValueError("is not yes, no or cant_tell")
