"""Compare sampling a study's prompts in batches with one at a time. Each side runs in its own process.

python benchmarks/sampling.py CORPUS.txt
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sides import Measurement, in_turns, machine, median_rate, spread
from transformers import AutoModelForCausalLM, GPT2Config

from annotation.design.factors import Design
from annotation.generation.cutting import cut, is_settled
from annotation.generation.sentences import draw_sentences
from modeling.lm.device import find_device
from modeling.lm.loading import LanguageModel, load_model, load_tokenizer
from modeling.lm.sampling import Sampling, continue_prompts
from modeling.text.continuation import Request
from modeling.text.reading import documents_at
from modeling.text.sentences import sentences_in

SAMPLING = Sampling(temperature=1.0, top_k=50, top_p=0.95)
PLAIN_TOKENS = 16  # about the fewest that usually hold ten words and the start of the next


def ours(model: LanguageModel, requests: list[Request], **options: Any) -> None:
    list(continue_prompts(model, requests, SAMPLING, **options))


def plain_generate(model: LanguageModel, requests: list[Request]) -> None:
    for request in requests:
        ids = model.tokenizer(request.prompt, return_tensors="pt").to(model.network.device)
        tokens = model.network.generate(**ids, do_sample=True, max_new_tokens=PLAIN_TOKENS, **vars(SAMPLING))
        model.tokenizer.decode(tokens[0])


SIDES: dict[str, Callable[[LanguageModel, list[Request]], None]] = {
    "in batches": ours,
    "one at a time, with the same stopping rule": partial(ours, batch_size=1),
    f"one at a time, transformers' generate for {PLAIN_TOKENS} tokens": plain_generate,
}


def measure(options: argparse.Namespace) -> Measurement:
    """Return how many prompts one side continues in a second."""
    design, device = Design(items=options.items), find_device()
    sentences = list(
        sentences_in((document.text for document in documents_at(options.corpus)), options.language)
    )
    items = draw_sentences(sentences, design, 0, options.corpus.name)[: design.items]
    prompts = [cut(item, length, design.unit) for item in items for length in design.prompt_lengths]
    requests = [Request(p, p, design.completion_lengths[-1], partial(is_settled, design, p)) for p in prompts]
    if options.random_weights:
        tokenizer = load_tokenizer(options.model)
        network = AutoModelForCausalLM.from_config(GPT2Config(vocab_size=len(tokenizer))).to(device).eval()
        model = LanguageModel(network, tokenizer, frozenset(), None)
    else:
        model = load_model(options.model, device)
    SIDES[options.side](model, requests[:2])  # warm-up
    start = time.perf_counter()
    SIDES[options.side](model, requests)
    return {"rate": len(requests) / (time.perf_counter() - start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--random-weights", action="store_true", help="GPT-2 small, with --model's tokenizer")
    parser.add_argument("--language", default="en")
    parser.add_argument("--items", type=int, default=64, help="each gives two prompts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps(measure(options)))
        return
    results = in_turns(SIDES, options.rounds)
    print(f"{options.model} on {machine(find_device())}; median of {options.rounds}")
    batched = median_rate(results["in batches"])
    for side, rounds in results.items():
        rate = median_rate(rounds)
        print(f"{side}: {rate:.2f} prompts/s ({spread(rounds, 2)}); batches are {batched / rate:.2f}x")


if __name__ == "__main__":
    main()
