"""This module holds the --device flag of the commands that run jobs."""

import os
from argparse import ArgumentParser


def add_device_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        type=_pass_to_jobs,
        help="for jobs run by this process: auto (the default), cpu, mps, cuda or cuda:N",
    )


def _pass_to_jobs(device: str) -> str:
    os.environ["EVALPLATFORM_DEVICE"] = device  # a job's subprocess inherits it
    return device
