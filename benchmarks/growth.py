"""What an answer and an export cost in a study with few judgements, and in one with many.

python benchmarks/growth.py --postgres URL
"""

import argparse
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import cycle
from math import ceil
from pathlib import Path
from statistics import median

import psutil
from browsing import Browser, SimulatedSubject
from hosting import (
    COMMAND,
    Server,
    Site,
    add_postgres,
    databases,
    new_site,
    percentiles,
    print_header,
    print_load,
    print_row,
)

ITEMS, PER_SEAT = 100, 300  # a seat's trials, and their judgements
MEASURED, SPARE = 5, 30  # subjects who answer for the comparison, and during the download
TURNS, PER_TURN = 16, 5
PACE = 0.05  # seconds between answers during the download


@dataclass
class Side:
    site: Site
    server: Server
    stored: int
    cpu: float = 0
    waits: list[float] = field(default_factory=list)

    def newcomers(self, count: int) -> list[SimulatedSubject]:
        crowd = [self.server.subject("texts", number) for number in range(count)]
        for subject in crowd:
            subject.join()
            subject.answer()
        return crowd


def filled(stack: ExitStack, postgres: str | None, judgements: int) -> Side:
    site, seats = stack.enter_context(new_site(postgres)), ceil(judgements / PER_SEAT)
    site.open_study("texts", ITEMS, ranking=seats + MEASURED + SPARE)
    command = [sys.executable, str(Path(__file__).with_name("filling.py")), "texts", str(judgements)]
    subprocess.run(command, env=site.env, check=True)
    return Side(site, stack.enter_context(site.serving()), seats * PER_SEAT)


def timed_answer(subject: SimulatedSubject) -> float:
    start = time.perf_counter()
    subject.answer()
    return time.perf_counter() - start


def answer_in_turns(sides: list[Side]) -> None:
    """One answer at a time. Short turns spread the machine's drift over both sides."""
    crowds = [side.newcomers(MEASURED) for side in sides]
    for _ in range(TURNS):
        for side, crowd in zip(sides, crowds, strict=True):
            before = side.server.cpu_seconds()
            side.waits += map(timed_answer, crowd * PER_TURN)
            side.cpu += side.server.cpu_seconds() - before


def export(site: Site, file_format: str) -> str:
    """The command's peak memory, its time and the file's size."""
    file, start = site.folder / f"judgements.{file_format}", time.perf_counter()
    command = [str(COMMAND), "study", "export", "texts", "--table", "judgements", "--output", str(file)]
    peak, process = 0, psutil.Popen(command, env=site.env, stderr=subprocess.DEVNULL)
    while process.poll() is None:  # the system's own count of the peak starts from this process's
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"The export as {file_format} failed.")
    seconds, size = time.perf_counter() - start, file.stat().st_size
    return f"{peak / 10**6:.0f} MB, {seconds:.0f} s, a file of {size / 10**6:.1f} MB"


def waits_during_download(side: Side) -> list[float]:
    """While a researcher downloads all the judgements from the same server."""
    browser, login = Browser(side.server.port), "/admin/login/?next=/admin/annotation/study/"
    [token] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(login))
    password = (Path(side.site.env["EVALPLATFORM_HOME"]) / "admin-password").read_text()
    browser.post_form(login, {"csrfmiddlewaretoken": token, "username": "admin", "password": password})
    waits, crowd = [], side.newcomers(SPARE)
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(browser.get, "/admin/annotation/study/1/tables/judgements.csv")
        for subject in cycle(crowd):
            waits.append(timed_answer(subject))
            if download.done() or subject.code:
                break
            time.sleep(PACE)
    if download.result().count("\n") <= side.stored:
        sys.exit("The download lacks rows.")
    return waits


def measure(name: str, postgres: str | None, options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        few, many = sides = [filled(stack, postgres, count) for count in (options.few, options.many)]
        answer_in_turns(sides)
        print_header(name, f"{few.stored:,} judgements", f"{many.stored:,}", "Ratio")
        for what, costs in {
            "Server CPU per answer": [side.cpu / len(side.waits) for side in sides],
            "Median wait": [median(side.waits) for side in sides],
        }.items():
            print_row(what, *(f"{1000 * cost:.1f} ms" for cost in costs), f"{costs[1] / costs[0]:.2f}")
        for file_format in options.formats:
            print_row(f"Export as {file_format}", *(export(side.site, file_format) for side in sides), "")
        waits = waits_during_download(many)
        middle, high = percentiles(waits, 50, 99)
        print_row("Wait during a download", "", f"median {middle} ms, p99 {high} ms, of {len(waits):,}", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_postgres(parser)
    parser.add_argument("--few", type=int, default=1000, help="judgements, rounded up to whole seats")
    parser.add_argument("--many", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="*", default=["csv"], help="to export, by their suffixes")
    options = parser.parse_args()
    for name, postgres in databases(options.postgres).items():
        measure(name, postgres, options)
    print_load()


if __name__ == "__main__":
    main()
