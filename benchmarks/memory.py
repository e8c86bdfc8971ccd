"""Measure the peak memory of each process while the product trains on a corpus, and on ten times as much.

python benchmarks/memory.py CORPUS --language it
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from modeling.text.reading import documents_at

COMMAND = Path(sys.executable).with_name("evalplatform")
MILLION = 10**6


def peaks(home: Path, *words: object) -> list[float]:
    """Run a command, and return its peak resident memory in MB, followed by that of each of its jobs."""
    peak_by_pid: dict[int, float] = {}
    env = {key: value for key, value in os.environ.items() if key not in ("DATABASE_URL", "REDIS_URL")}
    command = psutil.Popen(
        [COMMAND, *map(str, words)], env=env | {"EVALPLATFORM_HOME": str(home)}, stdout=subprocess.DEVNULL
    )
    while command.poll() is None:
        with suppress(psutil.Error):
            for process in [command, *command.children()]:
                peak_by_pid[process.pid] = max(
                    peak_by_pid.get(process.pid, 0), process.memory_info().rss / MILLION
                )
        time.sleep(0.02)
    if command.returncode:
        sys.exit(command.returncode)
    return list(peak_by_pid.values())


def write_copies(corpus: Path, times: int, path: Path) -> Path:
    """Write a corpus several times over. Each copy's paragraphs are numbered, so that none is a duplicate."""
    with gzip.open(path, "wt", 1, encoding="utf-8") as file:
        for copy in range(times):
            for document in documents_at(corpus):
                file.writelines(f"{copy} {paragraph}\n" for paragraph in document.text.split("\n"))
                file.write("\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--language", default="en")
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument(
        "--sentences", type=int, nargs="+", default=[75_000, 150_000, 310_000], help="of chains"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        home = Path(scratch) / "home"
        larger = write_copies(options.corpus, options.times, Path(scratch) / "larger.txt.gz")
        few_steps = ["--steps", 20, "--warmup-steps", 2]
        once = peaks(home, "model", "train", "once", options.corpus, *few_steps)
        more = peaks(home, "model", "train", "more", larger, *few_steps)
        for stage, small, large in zip(("storing", "tokenizing", "training"), once, more, strict=True):
            print(f"{stage}: {small:.0f} MB, and {large:.0f} MB on the larger: {large / small:.2f}x")

        def chain(corpus: Path, sentences: int) -> tuple[int, float]:
            name, settings = f"chain-{sentences}", ["--sentences", sentences, "--language", options.language]
            training = peaks(home, "model", "markov", name, corpus, *settings)[-1]
            sampling = peaks(home, "generate", name)[-1]
            with np.load(max(home.glob("**/chain.npz"), key=os.path.getmtime)) as stored:
                size = int((stored["run"] == 0).sum()) // 2 - 1
            print(f"{size:,} sentences of {corpus.name}: train {training:.0f} MB, sample {sampling:.0f} MB")
            return size, max(training, sampling)

        sizes, used = zip(*(chain(options.corpus, sentences) for sentences in options.sentences), strict=True)
        print(f"a million, extrapolated: {np.polyval(np.polyfit(sizes, used, 1), MILLION):.0f} MB")
        chain(larger, MILLION)


if __name__ == "__main__":
    main()
