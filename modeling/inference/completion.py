"""This module continues prompts with a Markov chain or a neural model, behind one interface."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from modeling.lm.settings import SamplingSettings
from modeling.markov.folder import is_chain
from modeling.text.continuation import Continuation, Request

Complete = Callable[[Sequence[Request]], Iterable[Continuation]]


def completer_for(name: str, settings: SamplingSettings, *, past_sentence_end: bool) -> Complete:
    """Return a function that continues prompts with the model in a folder or on the hub.

    A chain follows its counts and ignores the settings. Only a chain uses `past_sentence_end`.
    """
    if is_chain(name):
        from modeling.markov.chain import MarkovChain

        chain = MarkovChain.load(Path(name))
        return partial(map, partial(chain.continue_prompt, past_sentence_end=past_sentence_end))

    from modeling.lm.device import find_device
    from modeling.lm.loading import current_model
    from modeling.lm.sampling import Sampling, continue_prompts

    sampling = Sampling(settings.temperature, settings.top_k, settings.top_p)
    return lambda requests: continue_prompts(current_model(name, find_device()), requests, sampling)
