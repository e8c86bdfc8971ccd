"""The CPU time of a command that needs no model, beside that of other checkouts.

python benchmarks/startup.py --against OTHER_CHECKOUT
"""

import argparse
import resource
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from hosting import Site, new_site, print_header, print_load, print_row

COMMANDS = ("study list", "corpus list", "job list")


def cpu_seconds(site: Site, command: str) -> float:
    """Run the command, and return the CPU time of its process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    site.run(*command.split())
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", type=Path, nargs="+", default=[], metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *options.against]
    print_header("CPU seconds", *map(str, checkouts))
    with ExitStack() as stack:
        sites = [stack.enter_context(new_site()) for _ in checkouts]
        for site, checkout in zip(sites, checkouts, strict=True):
            # As in an installed package, the first run leaves compiled modules for the later ones.
            site.env.pop("PYTHONDONTWRITEBYTECODE", None)
            site.env.update(
                PYTHONPATH=str(checkout.absolute()), PYTHONPYCACHEPREFIX=f"{site.folder}/compiled"
            )
        for command in COMMANDS:
            _, *rounds = ([cpu_seconds(site, command) for site in sites] for _ in range(options.rounds + 1))
            print_row(command, *(f"{median(seconds):.2f}" for seconds in zip(*rounds, strict=True)))
    print_load()


if __name__ == "__main__":
    main()
