"""Importing a module registers its kinds of job."""

import modeling.evaluation.evaluations
import modeling.identification.jobs
import modeling.training.prepare
import modeling.training.train  # noqa: F401
