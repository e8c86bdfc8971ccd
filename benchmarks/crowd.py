"""How long a crowd of simulated subjects waits for the next page, alone and while a model trains.

python benchmarks/crowd.py --postgres URL

It fails if a request fails, or if the database differs from what the subjects were told.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from http.client import HTTPException

from browsing import Refused, SimulatedSubject
from hosting import (
    COMMAND,
    Site,
    add_postgres,
    databases,
    made_up_text,
    new_site,
    percentiles,
    print_header,
    print_load,
    print_row,
    started,
)

ARRIVAL = 0.02  # seconds between newcomers
STEPS = """
from worker.models import Job
print(sum(job.done for job in Job.objects.filter(state="running", activity__regex="^Training(;|$)")))
"""


@dataclass
class Waits:
    seconds: list[float] = field(default_factory=list)
    errors: list[Exception] = field(default_factory=list)

    def time(self, act: Callable[[], None], due: float) -> None:
        """From when it was due, so that a server can't look fast by holding its subjects back."""
        time.sleep(max(0, due - time.monotonic()))
        try:
            act()
        except (OSError, HTTPException, Refused) as error:
            self.errors.append(error)
        self.seconds.append(time.monotonic() - due)


def take_part(crowd: list[SimulatedSubject], answers: int, pause: float) -> tuple[Waits, Waits]:
    """All join. Then each answers once in every pause, at a random moment, so some crowd together."""
    joining, answering = Waits(), Waits()
    arrival = time.monotonic() + 2  # once the threads have started
    start = arrival + len(crowd) * ARRIVAL + 2

    def act(number: int, subject: SimulatedSubject) -> None:
        joining.time(subject.join, arrival + number * ARRIVAL)
        phase = subject.rng.random()
        for turn in range(answers if subject.texts else 0):
            answering.time(subject.answer, start + (turn + phase) * pause)

    with ThreadPoolExecutor(len(crowd)) as pool:
        list(pool.map(act, range(len(crowd)), crowd))
    return joining, answering


@contextmanager
def training(site: Site) -> Iterator[Callable[[], int]]:
    """A model of the default preset. The block starts after its first step, and can ask how many it took."""
    (site.folder / "corpus.txt").write_text("\n\n".join(made_up_text(n, "corpus") for n in range(20_000)))

    def steps() -> int:
        return int(site.run("shell", "--no-imports", "--command", STEPS))

    command = [COMMAND, "model", "train", "busy", "corpus.txt", "--steps", 10**6]
    with started(command, site.folder, site.env) as process:
        while not (before := steps()):
            if process.poll() is not None:
                sys.exit((site.folder / "processes.log").read_text())
            time.sleep(2)
        yield lambda: steps() - before


def measure(name: str, postgres: str | None, beside: str, options: argparse.Namespace) -> bool:
    with new_site(postgres) as site:
        ranking = options.subjects // 2
        site.open_study("texts", options.answers, ranking=ranking, classification=options.subjects - ranking)
        job = training(site) if beside == "training" else nullcontext()
        with site.serving(options.processes) as server, job as steps:
            crowd = [server.subject("texts", number) for number in range(options.subjects)]
            joining, answering = take_part(crowd, options.answers, options.pause)
            load, busy = os.getloadavg()[0], f"{steps()} training steps" if steps else ""
        errors, wrong = joining.errors + answering.errors, site.mismatches("texts", crowd)
    print_row(
        *(name, busy, f"{len(answering.seconds):,}", len(errors), wrong),
        *percentiles(answering.seconds, 50, 99, 100),
        *percentiles(joining.seconds, 99),
        f"{load:.1f}",
    )
    if errors:
        print(f"The first error: {errors[0]!r}", file=sys.stderr)
    return not errors and not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_postgres(parser)
    parser.add_argument("--subjects", type=int, default=1000, help="half rank, and half classify")
    parser.add_argument("--answers", type=int, default=12, help="of each")
    parser.add_argument("--pause", type=float, default=10, help="seconds from one answer to the next")
    parser.add_argument("--processes", type=int, default=2, help="of the server")
    parser.add_argument(
        "--beside", nargs="+", choices=["nothing", "training"], default=["nothing", "training"]
    )
    options = parser.parse_args()
    print_header(
        *("Database", "Meanwhile", "Answers", "Errors", "Subjects with a mismatch"),
        *("Median, in ms", "p99", "Longest", "p99 of joining", "Load average"),
    )
    sound = [
        measure(name, postgres, beside, options)
        for beside in options.beside
        for name, postgres in databases(options.postgres).items()
    ]
    print_load()
    sys.exit(not all(sound))


if __name__ == "__main__":
    main()
