"""The loop in processes that torchrun starts. They run this file."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def threads_of_the_group():
    return sum("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))


def step_and_leave(folder):
    import torch

    from modeling.lm.loop import Loop, Pass, Recipe
    from modeling.lm.pretraining import join_processes

    accelerator, network = join_processes(2), torch.nn.Linear(2, 1)
    loop = Loop(network, Recipe(1, 0.1), accelerator)
    loop.step([Pass(lambda: network(torch.ones(1, 2)).sum(), 1)])
    before = threads_of_the_group()
    loop.leave()
    (folder / f"threads-{accelerator.process_index}").write_text(f"{before > 0} {threads_of_the_group()}")


@pytest.mark.slow
def test_leaving_ends_the_groups_threads_so_that_freeing_the_loop_cannot_hang(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALPLATFORM_DEVICE", "cpu")
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting]
    subprocess.run([*torchrun, "--module", __name__, tmp_path], cwd=ROOT, check=True, timeout=300)
    assert [file.read_text() for file in tmp_path.glob("threads-*")] == ["True 0"] * 2


if __name__ == "__main__":
    step_and_leave(Path(sys.argv[1]))
