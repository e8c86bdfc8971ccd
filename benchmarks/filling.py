"""Stores simulated subjects' rankings until a study has so many judgements. `growth.py` runs it.

python benchmarks/filling.py SLUG JUDGEMENTS
"""

import os
import sys

import django


def fill(slug: str, judgements: int) -> None:
    from annotation.models import Study, new_token
    from annotation.subjects.answers import record_whole_seat
    from annotation.subjects.seating import join

    study = Study.objects.get(slug=slug)
    while judgements > 0 and (subject := join(study, new_token())):
        answers = {trial: ["1", "2", "3"] for trial in subject.seat.trials.all()}
        record_whole_seat(subject, answers)
        judgements -= 3 * len(answers)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalplatform.settings")
    django.setup()
    fill(sys.argv[1], int(sys.argv[2]))
