"""Fine-tuning and scoring, beside plain loops over transformers' models. Each side has its own process.

python benchmarks/identification.py LABELLED.csv
python benchmarks/identification.py LABELLED.csv --random-weights gpt2-medium --texts 400    # a bare GPU host
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from sides import (
    SHAPES,
    Measurement,
    in_turns,
    machine,
    matmul_rate,
    median_rate,
    save_random_model,
    seconds_for,
    spread,
    take_turn,
)
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

from modeling.classifiers.data.reading import opened, read_corpus
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.networks.pretrained import PretrainedModel
from modeling.lm.device import fastest_precision, find_device, tokens_per_pass
from modeling.lm.loop import HALF, Loop, Recipe
from modeling.lm.objective import next_token_batch
from modeling.lm.tokenizing import train_tokenizer
from modeling.text.batches import batches_by_length

END = "<|endoftext|>"
RATE = 1.5e-4
Texts = list[LabelledText]
Work = Callable[[Texts], float | None]  # gives the mean loss, where the two sides' should be equal


def plain_model(options: argparse.Namespace) -> tuple[Any, Callable[[LabelledText], torch.Tensor]]:
    """Load the model with transformers alone, and return it with a function that encodes a text."""
    network = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32).to(find_device())
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    return network, lambda text: tokenizer(END + text.text, return_tensors="pt").input_ids.to(network.device)


def steps_of(texts: Texts, size: int) -> list[Texts]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def plain_training(options: argparse.Namespace, *, same_maths: bool) -> Work:
    """Return a plain training loop: the usual one or, with `same_maths`, one whose loss equals ours."""
    network, ids_of = plain_model(options)
    network.train(not same_maths)

    def train(texts: Texts) -> float | None:
        steps, mean = steps_of(texts, options.accumulate if same_maths else 1), 0.0
        optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / len(steps))
        for step in steps:
            rows = [ids_of(text) for text in step]
            for ids in rows:
                loss = network(ids, labels=ids).loss * (ids.shape[1] - 1) / sum(r.shape[1] - 1 for r in rows)
                loss.backward()
                mean += loss.item() / len(steps)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        return mean if same_maths else None

    return train


def plain_scoring(options: argparse.Namespace) -> Work:
    network, ids_of = plain_model(options)

    @torch.no_grad()
    def score(texts: Texts) -> float:
        return sum(network(ids, labels=ids).loss.item() for ids in map(ids_of, texts)) / len(texts)

    return score


def padded(tokenizer: Any, texts: Texts) -> tuple[Any, torch.Tensor]:
    """Return the texts as one padded batch on the device, with labels that leave out the padding."""
    tokenizer.pad_token = END
    batch = tokenizer([END + text.text for text in texts], padding=True, return_tensors="pt").to(
        find_device()
    )
    return batch, batch.input_ids.masked_fill(batch.attention_mask == 0, -100)


def batched_training(options: argparse.Namespace, precision: str) -> Work:
    """Return a loop with our loss that does what Trainer does: padded batches, autocast and fused AdamW."""
    (network, _), tokenizer = plain_model(options), AutoTokenizer.from_pretrained(options.model)
    device, half = network.device.type, HALF.get(precision)

    def train(texts: Texts) -> float:
        steps, losses = steps_of(texts, options.accumulate), []
        optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / len(steps))
        scaler = torch.amp.GradScaler(device, enabled=precision == "fp16")
        for step in steps:
            batch, labels = padded(tokenizer, step)
            with torch.autocast(device, half, enabled=bool(half)):
                loss = network(**batch, labels=labels, use_cache=False).loss
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    return train


def batched_scoring(options: argparse.Namespace) -> Work:
    """Return a loop that scores texts of similar length together, in batches as large as ours."""
    (network, _), tokenizer = plain_model(options), AutoTokenizer.from_pretrained(options.model)

    @torch.no_grad()
    def score(texts: Texts) -> float:
        lengths, means = [len(ids) for ids in tokenizer([text.text for text in texts]).input_ids], []
        for rows in batches_by_length(lengths, tokens_per_pass(network.device)):
            batch, labels = padded(tokenizer, [texts[n] for n in rows])
            logits, targets = network(**batch, use_cache=False).logits, labels.roll(-1, 1)
            targets[:, -1] = -100
            losses = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            means.append(losses.view_as(targets).sum(1) / (targets != -100).sum(1))
        return torch.cat(means).mean().item()

    return score


def our_model(options: argparse.Namespace, **changes: Any) -> PretrainedModel:
    model = Generative.settle("fast", {"model": options.model, "epochs": 1, **changes}, []).new_model([], 0)
    assert isinstance(model, PretrainedModel)
    return model


def fast_preset(options: argparse.Namespace) -> Work:
    model = our_model(options)
    return lambda texts: next(model.train(texts, lambda _: None))


def same_maths(options: argparse.Namespace, precision: str) -> Work:
    """Return our training loop, set up to compute the same loss as the plain one."""
    model = our_model(options, freeze_embeddings=False)

    def train(texts: Texts) -> float:
        steps = steps_of(texts, options.accumulate)
        loop = Loop(model.network, Recipe(len(steps), RATE, precision, dropout=False))
        rows = ([encoded.ids for encoded in model.encode([text.text for text in step])] for step in steps)
        return sum(loop.step(next_token_batch(model.predictor, step)) for step in rows) / len(steps)

    return train


def our_scoring(options: argparse.Namespace) -> Work:
    model = our_model(options)
    return lambda texts: -float(model.score([text.text for text in texts], lambda _: None).values.mean())


@dataclass(frozen=True)
class Side:
    """One way to do the work, with the names of the sides that it is compared with."""

    prepare: Callable[[argparse.Namespace], Work]
    beside: list[str]
    products: tuple[int, int]  # that each token has with a weight of the body, and with one of the head
    precision: str = "fp32"


def sides_here() -> dict[str, Side]:
    best = fastest_precision(find_device())
    usual, alike, scoring = "training, plain", "same maths, plain", "scoring, plain"
    sides = {
        usual: Side(partial(plain_training, same_maths=False), [], (3, 3)),
        f"training, fast preset with --fine-tune in {best}": Side(fast_preset, [usual], (3, 2), best),
        alike: Side(partial(plain_training, same_maths=True), [], (3, 3)),
    }
    for precision in ("fp32", best):
        batched = f"same maths, batched in {precision}"
        sides[batched] = Side(partial(batched_training, precision=precision), [], (3, 3), precision)
        ours = partial(same_maths, precision=precision)
        sides[f"same maths, ours in {precision}"] = Side(ours, [alike, batched], (3, 3), precision)
    return sides | {
        scoring: Side(plain_scoring, [], (1, 1)),
        "scoring, batched": Side(batched_scoring, [], (1, 1)),
        "scoring, ours": Side(our_scoring, [scoring, "scoring, batched"], (1, 1)),
    }


def measure(side: Side, options: argparse.Namespace, texts: Texts) -> Measurement:
    work, tokenizer = side.prepare(options), AutoTokenizer.from_pretrained(options.model)
    work(texts[: options.accumulate])  # warm-up
    timed = texts[options.accumulate :][: options.texts]
    seconds, loss = seconds_for(partial(work, timed))
    tokens = sum(len(tokenizer(text.text).input_ids) for text in timed)
    return {"rate": tokens / seconds, "loss": loss, "tokens": tokens, "texts": len(timed)}


def report(sides: dict[str, Side], measurements: dict[str, list[Measurement]], model: str) -> None:
    config = GPT2Config.from_pretrained(model)
    body, head = 12 * config.n_layer * config.n_embd**2, config.vocab_size * config.n_embd
    peaks = {s.precision: max(run["rate"] for run in measurements[s.precision]) for s in sides.values()}
    print(", ".join(f"matmul in {precision}: {peak / 1e9:,.0f} GFLOP/s" for precision, peak in peaks.items()))
    for name, side in sides.items():
        rate, loss = median_rate(measurements[name]), measurements[name][0]["loss"]
        share = rate * 2 * (side.products[0] * body + side.products[1] * head) / peaks[side.precision]
        print(
            f"{name}: {rate:.0f} tokens/s ({spread(measurements[name], 0)}), "
            + "".join(f"{rate / median_rate(measurements[peer]):.2f}x '{peer}', " for peer in side.beside)
            + f"{share:.0%} of the matmul rate"
            + (f", loss {loss:.5f}" if loss else "")
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="labelled texts of under 512 tokens")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="of the GPT-2 family")
    parser.add_argument("--random-weights", choices=SHAPES, help="needs no model hub")
    parser.add_argument("--texts", type=int, default=24)
    parser.add_argument("--accumulate", type=int, default=4, help="texts to a step, for the same maths")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    options, sides = parser.parse_args(), sides_here()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with opened(options.corpus) as source:
        texts = read_corpus(source).texts
    Random(0).shuffle(texts)
    if options.side:
        side = sides.get(options.side)
        take_turn(lambda: measure(side, options, texts) if side else matmul_rate(options.side))
        return
    with TemporaryDirectory() as folder:
        if options.random_weights:
            tokenizer = train_tokenizer((text.text for text in texts), 1, 30_000, 0)
            save_random_model(options.random_weights, tokenizer, folder)
        model = folder if options.random_weights else options.model
        found = in_turns([*sides, *{s.precision for s in sides.values()}], options.rounds, "--model", model)
        name = f"{options.random_weights} with random weights" if options.random_weights else model
        size = "{texts} texts of {tokens} tokens in all".format(**found["scoring, plain"][0])
        print(f"{name} on {machine(find_device())}; {size}; median of {options.rounds}")
        report(sides, found, model)


if __name__ == "__main__":
    main()
