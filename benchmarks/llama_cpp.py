"""This module serves a GPT-2 with llama.cpp on loopback. conda-forge's package has no converter."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, build_opener

import torch

from modeling.lm.loading import LanguageModel

SERVER = "llama-server"
SLOT_TOKENS = 256  # the least that the server gives a request
START_SECONDS = 120
Post = Callable[[dict[str, Any]], dict[str, Any]]


def write_gguf(model: LanguageModel, path: Path) -> None:
    """Write a GPT-2 in llama.cpp's format, in fp32."""
    import gguf

    config, writer = model.network.config, gguf.GGUFWriter(path, "gpt2")
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(config.n_inner or 4 * config.n_embd)
    writer.add_block_count(config.n_layer)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    merges = json.loads(model.tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(model.tokenizer.convert_ids_to_tokens(list(range(config.vocab_size))))
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(model.marks.start)
    writer.add_eos_token_id(model.tokenizer.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer)
    for name, weight in model.network.named_parameters():
        matrix = weight.T if ".h." in name and weight.ndim == 2 else weight  # GPT-2 stores these transposed
        values = matrix.detach().float().contiguous().cpu().numpy()
        writer.add_tensor(str(names.get_name(name, (".weight", ".bias"))), values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(model: LanguageModel, slots: int) -> Iterator[Post]:
    """Serve the model to this many requests at once, and yield a function that posts one to /completion."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, opener = f"http://127.0.0.1:{port}", build_opener(ProxyHandler({}))

    def post(request: dict[str, Any]) -> dict[str, Any]:
        with opener.open(f"{address}/completion", json.dumps(request).encode()) as response:
            return json.load(response)

    def is_ready() -> bool:
        with suppress(OSError), opener.open(f"{address}/health"):
            return True
        return False

    with TemporaryDirectory() as folder:
        path, log = Path(folder, "model.gguf"), Path(folder, "log")
        write_gguf(model, path)
        command = [SERVER, "--model", path, "--host", "127.0.0.1", "--port", port, "--offline", "--no-webui"]
        command += ["--parallel", slots, "--ctx-size", slots * SLOT_TOKENS, "--cache-ram", 0]
        command += ["--threads", torch.get_num_threads(), "--threads-http", slots + 2]
        with log.open("wb") as out, subprocess.Popen([*map(str, command)], stdout=out, stderr=out) as server:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not is_ready():
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"{SERVER} did not start:\n{log.read_text()[-2000:]}")
                    time.sleep(0.2)
                yield post
            finally:
                server.kill()
