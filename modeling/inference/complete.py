"""A Markov chain or a neural model, whichever a name stands for, behind the same calls. Pure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from modeling.lm.settings import SamplingSettings
from modeling.markov.chain import FILE, MarkovChain
from modeling.text.continuation import Continuation, Request

Complete = Callable[[Sequence[Request]], Iterable[Continuation]]


def is_chain(name: str) -> bool:
    return (Path(name) / FILE).is_file()


def completer_for(name: str, settings: SamplingSettings, *, past_sentence_end: bool) -> Complete:
    """A chain follows its counts, and has no use for the settings."""
    if is_chain(name):
        chain = MarkovChain.load(Path(name))
        return lambda requests: (
            chain.continue_prompt(r, past_sentence_end=past_sentence_end) for r in requests
        )

    from modeling.lm.device import find_device
    from modeling.lm.loading import current_model
    from modeling.lm.sampling import Sampling, continue_prompts

    def complete(requests: Sequence[Request]) -> Iterator[Continuation]:
        sampling = Sampling(settings.temperature, settings.top_k, settings.top_p)
        return continue_prompts(current_model(name, find_device()), requests, sampling)

    return complete
