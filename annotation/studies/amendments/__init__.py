"""The few changes that an opened study allows: to its seats, wording, items and settings.

Each is logged, and none alters a trial.
"""

from annotation.studies.amendments.items import set_items_excluded  # noqa: F401  MOVED
from annotation.studies.amendments.seats import add_seats, remove_seats  # noqa: F401  MOVED
from annotation.studies.amendments.settings import set_key, set_running  # noqa: F401  MOVED
from annotation.studies.amendments.wording import reword, wording_of  # noqa: F401  MOVED
