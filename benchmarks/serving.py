"""The server's CPU time for an answer and the next page, beside Potato's and Pearmut's.

python benchmarks/serving.py --potato VENV --pearmut VENV

The two are virtual environments with potato-annotation and with pearmut, which needs Python 3.12.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import peers
from hosting import Server, new_site, print_header, print_load, print_row

WARM_UP = 2  # answers of each subject that are not measured
Side = Callable[[int, int], AbstractContextManager[tuple[Server, list[Any]]]]


@contextmanager
def ours(subjects: int, items: int) -> Iterator[tuple[Server, list[Any]]]:
    with new_site() as site:
        site.open_study("texts", items, classification=subjects)
        with site.serving() as server:
            crowd = [server.subject("texts", number) for number in range(subjects)]
            yield server, crowd
            answer_together(crowd, 1)
        if wrong := site.mismatches("texts", crowd):
            sys.exit(f"The database differs from what {wrong} subjects were told.")


def answer_together(crowd: Sequence[Any], answers: int) -> None:
    with ThreadPoolExecutor(len(crowd)) as pool:
        list(pool.map(lambda subject: [subject.answer() for _ in range(answers)], crowd))


def measure(side: Side, subjects: int, answers: int) -> tuple[float, float]:
    """Milliseconds of CPU for an answer, and answers per second."""
    with side(subjects, WARM_UP + answers + 1) as (server, crowd):  # so each answer leads to a trial
        for subject in crowd:
            subject.join()
        answer_together(crowd, WARM_UP)
        cpu, start = server.cpu_seconds(), time.perf_counter()
        answer_together(crowd, answers)
        cpu, seconds = server.cpu_seconds() - cpu, time.perf_counter() - start
    return 1000 * cpu / (subjects * answers), subjects * answers / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--potato", type=Path, metavar="VENV")
    parser.add_argument("--pearmut", type=Path, metavar="VENV")
    parser.add_argument("--subjects", type=int, default=20, help="who answer at once, with no pauses")
    parser.add_argument("--answers", type=int, default=20, help="of each")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sides: dict[str, Side] = {"evalplatform": ours}
    for name, package, side, environment in (
        ("Potato", "potato-annotation", peers.potato, options.potato),
        ("Pearmut", "pearmut", peers.pearmut, options.pearmut),
    ):
        if environment:
            sides[f"{name} {peers.version_in(environment, package)}"] = partial(side, environment.absolute())
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in sides}
    for _ in range(options.rounds):  # taking turns spreads the machine's drift
        for name, rounds in found.items():
            rounds.append(measure(sides[name], options.subjects, options.answers))
    our_cpu = median(cpu for cpu, _ in found["evalplatform"])
    print_header("Server", "CPU per answer, in ms", "Ours over theirs", "Answers per second")
    for name, rounds in found.items():
        cpu, rates = zip(*rounds, strict=True)
        share = "" if name == "evalplatform" else f"{our_cpu / median(cpu):.2f}"
        print_row(
            name, f"{median(cpu):.1f} ({min(cpu):.1f} to {max(cpu):.1f})", share, f"{median(rates):.0f}"
        )
    print_load()


if __name__ == "__main__":
    main()
