"""This module trains a causal model on token files, from scratch or from a base model.

A checkpoint is a model's folder with the optimiser's state in it.
"""

import math
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import GenerationConfig, GPT2Config, GPT2LMHeadModel

from modeling.lm.checksums import folder_checksum
from modeling.lm.device import fastest_precision, find_device, share_cores
from modeling.lm.kernels import keep_freed_memory
from modeling.lm.loading import LanguageModel, load_model, place_on, runtime_versions, save_tokenizer
from modeling.lm.loop import Diverged, Loop, Recipe
from modeling.lm.objective import next_token_batch
from modeling.lm.predictor import as_predictor
from modeling.lm.sampling import Sampling, continue_prompts
from modeling.lm.scoring import token_losses
from modeling.lm.settings import STATE, NetworkSettings, SamplingSettings
from modeling.lm.token_files import TokenFiles
from modeling.text.continuation import first_words, request_for_words
from workspace.core.errors import InputError

POSITIONS = 1024  # as GPT-2 has, whatever the block size
CURVE_TOKENS = 16_384  # of each source's held-out text, for the curves
SAMPLE_WORDS = 30
DEFAULT = SamplingSettings()
# The other processes wait while the main one stores a checkpoint. NCCL would give up after ten minutes.
LONGEST_WAIT = timedelta(hours=2)


def join_processes(on_this_machine: int) -> Any:
    """Join the other processes that torchrun has started, and return this one's `Accelerator`."""
    from accelerate import Accelerator, InitProcessGroupKwargs

    device = find_device()
    if device.type == "mps":
        raise InputError("Several processes need CUDA cards, or the device cpu.")
    if device.type == "cuda" and (cards := torch.cuda.device_count()) < on_this_machine:
        raise InputError(f"Processes: this machine has {cards} CUDA cards, and each process needs its own.")
    accelerator = Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="no",  # the loop sets the precision
        kwargs_handlers=[InitProcessGroupKwargs(timeout=LONGEST_WAIT)],
    )
    if device.type == "cpu":
        share_cores(on_this_machine)
    return accelerator


def new_model(settings: Any, tokenizer: Any) -> LanguageModel:
    """Build a GPT-2 of the settings' shape, with random weights that follow from their seed."""
    end = tokenizer.eos_token_id
    config = GPT2Config(
        vocab_size=len(tokenizer),
        n_positions=max(POSITIONS, settings.block_size),
        n_embd=settings.width,
        n_layer=settings.layers,
        n_head=settings.heads,
        bos_token_id=end,
        eos_token_id=end,
    )
    config.update({"trained_positions": settings.block_size})
    torch.manual_seed(settings.seed)
    return LanguageModel(GPT2LMHeadModel(config), tokenizer, frozenset([end]), None)


class Pretraining:
    """This class holds a model that is being trained, with its data and its training loop.

    A step depends only on the settings, the step's number and the state before it.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        data: Path,
        *,
        base: str | None = None,
        checkpoint: Path | None = None,
        accelerator: Any = None,
    ) -> None:
        keep_freed_memory()
        self._settings, self._files = settings, TokenFiles(data, settings.block_size)
        self._rank: int = accelerator.process_index if accelerator else 0
        self._ranks: int = accelerator.num_processes if accelerator else 1
        device, start = accelerator.device if accelerator else find_device(), checkpoint or base
        self.model = (
            load_model(str(start), device, fp32=True) if start else new_model(settings, self._files.tokenizer)
        )
        network, config = place_on(device, self.model.network), self.model.network.config
        config.update({"document_marks": list(self.model.marks), "trained_block_size": settings.block_size})
        if hasattr(config, "trained_positions"):
            config.update({"trained_positions": max(config.trained_positions, settings.block_size)})
        self._predictor = as_predictor(network)
        recipe = Recipe(
            settings.steps,
            settings.learning_rate,
            settings.precision or fastest_precision(device),
            settings.warmup_steps,
            settings.weight_decay,
            dropout=settings.dropout,
        )
        self.loop = Loop(network, recipe, accelerator)
        if checkpoint:
            self.loop.restore(load_file(checkpoint / STATE))
        self._provenance = {"precision": recipe.precision, **runtime_versions(device)}
        if base and not checkpoint:
            self._provenance["base revision"] = str(self.model.revision or folder_checksum(base))

    @property
    def provenance(self) -> dict[str, str]:
        """Return the precision, device and versions, and the size of a pass if it had to be lowered."""
        return self._provenance | self._predictor.limit.provenance

    @property
    def steps_done(self) -> int:
        return self.loop.steps_done

    def step(self) -> float:
        """Take one training step, and return its mean loss over all processes."""
        seed, size, step = self._settings.seed, self._settings.batch_size, self.steps_done
        torch.manual_seed(Random(f"{seed}/{step}/{self._rank}").getrandbits(63))  # for dropout
        numbers = range(step * size + self._rank, (step + 1) * size, self._ranks)
        blocks = [self._files.training_block(number, seed) for number in numbers]
        return self.loop.step(next_token_batch(self._predictor, blocks))

    def check_weights(self) -> None:
        """Raise Diverged if a weight is not finite. This is quicker but weaker than `held_out_losses`."""
        if not all(weight.isfinite().all() for weight in self.model.network.parameters()):
            raise Diverged(self.steps_done)

    def held_out_losses(self) -> list[float]:
        """Return the mean loss on a sample of each source's held-out text.

        It raises Diverged if the last update broke the model, which otherwise only the next step would show.
        """
        size = self._settings.block_size
        losses = [
            float(np.concatenate(token_losses(self._predictor, blocks, size, size)).mean())
            for blocks in self._files.held_out_blocks(CURVE_TOKENS)
        ]
        if not all(map(math.isfinite, losses)):
            raise Diverged(self.steps_done)
        return losses

    def samples(self, prompts: Sequence[str]) -> list[str]:
        """Return a continuation of each prompt. A prompt that fills the model's context gets an empty one."""
        self.model.network.eval()
        fitting = [p for p in prompts if len(self.model.tokenizer(p)["input_ids"]) < self.model.context]
        requests = [request_for_words(p, f"{self._settings.seed}/{p}", SAMPLE_WORDS) for p in fitting]
        sampling = Sampling(DEFAULT.temperature, DEFAULT.top_k, DEFAULT.top_p)
        results = dict(zip(fitting, continue_prompts(self.model, requests, sampling), strict=True))
        return [first_words(results[p].text, SAMPLE_WORDS) if p in results else "" for p in prompts]

    def save(self, folder: Path, *, resumable: bool) -> None:
        """Write the model and its tokenizer to a folder, with the optimiser's state if `resumable`."""
        network, tokenizer = self.model.network, self.model.tokenizer
        start, end = self.model.marks
        ends = sorted(n for n in self.model.end_ids if n in (end, tokenizer.eos_token_id))  # a chat has two
        generation = GenerationConfig(
            do_sample=True,
            **DEFAULT.model_dump(exclude={"seed"}),
            max_new_tokens=self._settings.block_size // 2,
            bos_token_id=start,
            eos_token_id=ends if len(ends) > 1 else end,
            pad_token_id=end,
        )
        try:
            network.save_pretrained(folder)
            if resumable:
                save_file(self.loop.state(), folder / STATE)
        except SafetensorError as error:  # it wraps the system's error, such as a full disk
            raise OSError(str(error).rpartition(": ")[2]) from error
        generation.save_pretrained(folder)
        save_tokenizer(tokenizer, folder)
