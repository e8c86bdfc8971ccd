"""The `evalplatform` command: Django's, on a home that is created and migrated as needed."""

import os
import signal
import sys
from importlib.metadata import version

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from workspace.errors import InputError

USAGE = """\
usage: evalplatform COMMAND [options]

Evaluate generated text with people.

  demo        Build a real study and serve it
  serve       Serve the admin and the subjects' pages
  worker      Run jobs from Redis
  corpus      Add, list and delete corpora
  model       Train, resume and export GPT-2 models and Markov chains
  generate    Continue a prompt with one model or several
  perplexity  Measure a model's perplexity on files
  profile     Compare the linguistic profiles of texts and models
  evaluation  List and export what those three have found
  study       Create, check, open, report and repeat studies
  analyse     Analyse judgements that were collected anywhere
  identify    Identify texts' classes, such as their writers' native languages
  job         List, inspect, cancel and retry jobs
  team        Make teams, and say who is in them

`evalplatform COMMAND --help` explains a command. `evalplatform help` also lists Django's own.
State lives in the folder EVALPLATFORM_HOME (default: your data directory)."""
LEAVE_DATABASE_ALONE = {"help", "--help", "-h", "check", "makemigrations", "migrate", "showmigrations"}


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["--help"], ["-h"]):
        print(USAGE)
    elif words in (["--version"], ["version"]):
        print(version("evalplatform"))
    else:
        _run(words)


def _run(words: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalplatform.settings")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
            signal.signal(stop, signal.default_int_handler)  # cleans up as Ctrl-C does
    try:
        django.setup()
        if words[0] not in LEAVE_DATABASE_ALONE and not {"--help", "-h"} & set(words):
            _migrate()
        execute_from_command_line(["evalplatform", *words])
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(141)


def _migrate() -> None:
    with FileLock(settings.HOME / "migrate.lock"):  # two first commands may start together
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise InputError(f"Can't open the database: {' '.join(str(error).split())}") from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
