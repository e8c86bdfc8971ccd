"""Importing a module registers its kinds of job."""

import modeling.evaluation.evaluations
import modeling.identification.jobs
import modeling.trained.preparing
import modeling.trained.running  # noqa: F401
