"""Compare our sampling of a study's prompts with transformers and llama.cpp. Each side has its own process.

python benchmarks/sampling.py CORPUS.txt
python benchmarks/sampling.py CORPUS.txt --random-weights --items 256    # needs no model hub
"""

import argparse
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import llama_cpp
import torch
import transformers
from sides import (
    Measurement,
    in_turns,
    machine,
    median_rate,
    save_random_model,
    seconds_for,
    spread,
    take_turn,
)

from annotation.design.factors import Design
from annotation.generation.cutting import cut, is_settled
from annotation.generation.sentences import draw_sentences
from modeling.lm.device import find_device
from modeling.lm.loading import LanguageModel, load_config, load_model, load_tokenizer
from modeling.lm.sampling import Sampling, continue_prompts, plain_ids
from modeling.lm.tokenizing import train_tokenizer
from modeling.text.batches import groups_by_size
from modeling.text.continuation import Request
from modeling.text.reading import documents_at
from modeling.text.sentences import sentences_in

GPT2, GPT2_VOCABULARY = "openai-community/gpt2", 50_257
PLAIN_TOKENS = 16  # about the fewest that usually hold ten words and the start of the next
ALONE = 16  # prompts for the sides that take one at a time, whose rate doesn't depend on the number
Sampler = Callable[[LanguageModel, list[Request], Sampling], list[str]]


def ours(model: LanguageModel, requests: list[Request], sampling: Sampling) -> list[str]:
    return [continuation.text for continuation in continue_prompts(model, requests, sampling)]


def ours_alone(model: LanguageModel, requests: list[Request], sampling: Sampling) -> list[str]:
    return [text for request in requests[:ALONE] for text in ours(model, [request], sampling)]


class StoppingRule(transformers.StoppingCriteria):
    """This criterion applies a study's stopping rule to the rows that are not done, and keeps their texts."""

    def __init__(self, model: LanguageModel, requests: list[Request], width: int) -> None:
        self._model, self._requests, self._width = model, requests, width
        self.texts, self._done = [""] * len(requests), [False] * len(requests)

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for row, ids in enumerate(input_ids[:, self._width :].tolist()):
            self._done[row] |= ids[-1] in self._model.end_ids
            if not self._done[row]:
                self.texts[row] = self._model.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
                self._done[row] = self._requests[row].is_enough(self.texts[row].rstrip("\ufffd"))
        return torch.tensor(self._done, device=input_ids.device)


def batched_generate(model: LanguageModel, requests: list[Request], sampling: Sampling) -> list[str]:
    """Sample with transformers alone, in batches as large as ours."""
    model.tokenizer.pad_token, texts = model.tokenizer.eos_token, []
    for batch in groups_by_size(requests, lambda _: 1, model.limit.size):
        prompts = [request.prompt for request in batch]
        ids = model.tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
        rule = StoppingRule(model, batch, width := ids.input_ids.shape[1])
        model.network.generate(
            **ids.to(model.network.device),
            do_sample=True,
            max_new_tokens=min(batch[0].most_tokens, model.context - width),
            stopping_criteria=[rule],
            **vars(sampling),
        )
        texts += rule.texts
    return texts


def plain_generate(model: LanguageModel, requests: list[Request], sampling: Sampling) -> list[str]:
    texts = []
    for request in requests[:ALONE]:
        ids = model.tokenizer(request.prompt, return_tensors="pt").to(model.network.device)
        tokens = model.network.generate(**ids, do_sample=True, max_new_tokens=PLAIN_TOKENS, **vars(sampling))
        texts.append(model.tokenizer.decode(tokens[0, -PLAIN_TOKENS:]))
    return texts


def time_llama_cpp(
    model: LanguageModel, requests: list[Request], sampling: Sampling
) -> tuple[float, list[str]]:
    """Time llama.cpp's server. It has no such stopping rule, so it is told how many tokens ours wrote."""
    lengths = [0] * len(requests)

    def counting(place: int, text: str) -> bool:
        lengths[place] += 1
        return requests[place].is_enough(text)

    ours(model, [replace(r, is_enough=partial(counting, n)) for n, r in enumerate(requests)], sampling)
    settings = vars(sampling) | {"samplers": ["top_k", "temperature", "top_p"], "return_tokens": True}
    bodies = [
        settings | {"prompt": plain_ids(model, request.prompt), "n_predict": max(1, length)}
        for request, length in zip(requests, lengths, strict=True)
    ]
    with llama_cpp.serving(model, model.limit.size) as post, ThreadPoolExecutor(len(bodies)) as pool:
        post(bodies[0] | {"prompt": [model.marks.start]})  # warm-up
        seconds, replies = seconds_for(lambda: list(pool.map(post, bodies)))
    written = [[token for token in reply["tokens"] if token not in model.end_ids] for reply in replies]
    return seconds, [model.tokenizer.decode(ids, clean_up_tokenization_spaces=False) for ids in written]


LLAMA_CPP = "llama.cpp's server in fp32, told how many tokens to write"
SIDES: dict[str, Sampler] = {
    "ours": ours,
    "transformers' generate in batches, with the same stopping rule": batched_generate,
    "ours, one at a time": ours_alone,
    f"transformers' generate, one at a time for {PLAIN_TOKENS} tokens": plain_generate,
}


def measure(options: argparse.Namespace) -> Measurement:
    """Return how many prompts one side continues in a second, and the mean length of its texts."""
    design, model = Design(items=options.items), load_model(options.model, find_device(), dtype=options.dtype)
    sentences = sentences_in((document.text for document in documents_at(options.corpus)), options.language)
    items = draw_sentences(list(islice(sentences, 100 * design.items)), design, 0, options.corpus.name)
    prompts = [cut(item, n, design.unit) for item in items[: design.items] for n in design.prompt_lengths]
    requests = [Request(p, p, design.completion_lengths[-1], partial(is_settled, design, p)) for p in prompts]
    sampling = Sampling(temperature=1.0, top_k=options.top_k, top_p=0.95)
    if options.side == LLAMA_CPP:
        seconds, texts = time_llama_cpp(model, requests, sampling)
    else:
        SIDES[options.side](model, requests[:2], sampling)  # warm-up
        seconds, texts = seconds_for(partial(SIDES[options.side], model, requests, sampling))
    return {"rate": len(texts) / seconds, "texts": texts}


def save_random_gpt2(options: argparse.Namespace, folder: str) -> None:
    texts = (document.text for document in documents_at(options.corpus))
    tokenizer = (
        load_tokenizer(options.model) if options.model else train_tokenizer(texts, 1, GPT2_VOCABULARY, 0)
    )
    end = tokenizer.eos_token_id
    save_random_model(
        "gpt2", tokenizer, folder, vocab_size=len(tokenizer), bos_token_id=end, eos_token_id=end
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", help=f"default: {GPT2}")
    parser.add_argument(
        "--random-weights", action="store_true", help="GPT-2 small, with --model's tokenizer or a new one"
    )
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"])
    parser.add_argument("--top-k", type=int, default=50, help="with 1, the sides write the same texts")
    parser.add_argument("--language", default="en")
    parser.add_argument("--items", type=int, default=64, help="each gives two prompts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if options.side:
        take_turn(partial(measure, options))
        return
    with TemporaryDirectory() as folder:
        if options.random_weights:
            save_random_gpt2(options, folder)
        model = folder if options.random_weights else options.model or GPT2
        has_llama_cpp = shutil.which(llama_cpp.SERVER) and load_config(model).model_type == "gpt2"
        results = in_turns([*SIDES, LLAMA_CPP] if has_llama_cpp else SIDES, options.rounds, "--model", model)
    name = "gpt2 with random weights" if options.random_weights else model
    print(f"{name} on {machine(find_device())}; median of {options.rounds}")
    for side, rounds in results.items():
        rate, ours_rate = median_rate(rounds), median_rate(results["ours"])
        texts = rounds[0]["texts"]
        same = sum(text == our for text, our in zip(texts, results["ours"][0]["texts"], strict=False))
        print(
            f"{side}: {rate:.2f} prompts/s ({spread(rounds, 2)}) of {fmean(map(len, texts)):.1f} characters, "
            f"{same} of {len(texts)} texts as ours; ours is {ours_rate / rate:.2f}x"
        )
    if not has_llama_cpp:
        print(f"llama.cpp was not run: it needs {llama_cpp.SERVER} on the PATH, and a GPT-2.")


if __name__ == "__main__":
    main()
