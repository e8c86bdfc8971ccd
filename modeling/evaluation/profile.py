"""This module defines the evaluation that compares linguistic profiles, as in GePpeTto's Tables 2 and 3."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, Self

from pydantic import Field

from modeling.evaluation.inputs import Input
from modeling.evaluation.request import MAX_TEXTS, EvaluationRequest
from modeling.inference.completion import completer_for
from modeling.lm.settings import LANGUAGE_CODE, SamplingSettings
from modeling.profiling.features import MAIN, POS, Moments, frequent_words, profile_of
from modeling.profiling.model_sentences import first_sentences
from modeling.profiling.parsers import Parser, stanza_parser, udpipe_language, udpipe_parser
from modeling.profiling.tables import Profile, draw_profiles, profile_table
from modeling.profiling.trees import Tree
from modeling.text.random_sample import random_sample
from modeling.text.sentences import sentences_in
from modeling.training.meter import Meter
from modeling.training.references import Reference
from worker.attempts import Attempt
from worker.models import Queue
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed, pairs
from workspace.storage.folders import fetched
from workspace.tables.table import Table, Value, columns

PAPER_SENTENCES = 19_000  # as many as the GePpeTto paper profiles
SAMPLING_COST = 10  # what a sentence costs, roughly, if parsing it costs 1
TABLES = ("profile", "features", "pos", "sentences")
NO_PARSER = "Name a UDPipe model or Stanza's language, or bring CoNLL-U."


class Profiles(EvaluationRequest, SamplingSettings):
    """This request asks for the linguistic profiles of texts, and of sentences that models write.

    The first text is the reference: the models begin as its sentences do, and all are compared with it.
    """

    kind = "profile"
    settings = ("stanza", "language", "sentences", "prompt_words", *SamplingSettings.model_fields)
    needs_model = False

    texts: list[Input] = Field([], max_length=MAX_TEXTS)
    frequencies: list[Input] = []  # in which the frequent words are counted
    udpipe: str | None = None  # the model's key in storage
    stanza: str | None = Field(
        None, pattern=LANGUAGE_CODE, description="Parse with Stanza's model for this language, such as it."
    )
    language: str | None = Field(
        None,
        pattern=LANGUAGE_CODE,
        description="For splitting sentences. Default: the parser's or a chain's, else en.",
    )
    sentences: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="The most to use of each text, drawn at random. Default: 19,000 if they need parsing.",
    )
    prompt_words: int = Field(1, ge=1, le=50, description="Taken from each reference sentence. Default: 1.")

    def with_defaults(self) -> Self:
        """Return a copy with the texts, the frequency corpora and the language filled in.

        A model trained here brings its held-out text as the reference, and its sources for the frequencies.
        """
        trained = next((model.trained for model in self.models if model.trained), None)
        texts = self.texts or ([Input.of(trained.held_out)] if trained and trained.held_out else [])
        sources = [Input.of(source.corpus) for source in trained.sources.all()] if trained else []
        chains = (model.trained.settings_data.get("language") for model in self.models if model.trained)
        languages = [self.language, self.stanza, *chains, udpipe_language(self.udpipe or "")]
        texts, language = _with_unique_labels(texts), next(filter(None, languages), None)
        frequencies = self.frequencies or sources or texts
        return self.model_copy(update={"texts": texts, "frequencies": frequencies, "language": language})

    @property
    def labels(self) -> list[str]:
        taken = {text.label for text in self.texts}
        return [f"{label} (model)" if label in taken else label for label in super().labels]

    @property
    def title(self) -> str:
        return f"Profile of {listed([*(text.label for text in self.texts), *self.labels], 3)}"

    @property
    def queue(self) -> Queue:
        return Queue.GPU if self.stanza else super().queue

    def check(self) -> None:
        super().check()
        if not self.texts:
            raise InputError("Name a reference text. Only a model trained here has held-out text.")
        if self.udpipe and self.stanza:
            raise InputError("Choose one parser: UDPipe or Stanza.")
        if self.udpipe or self.stanza:
            return
        if raw := [text.label for text in self.texts if not text.is_parsed]:
            raise InputError(f"{raw[0]} is not CoNLL-U, so it needs a parser. {NO_PARSER}")
        if self.models:
            raise InputError("A model's sentences need a parser. Name a UDPipe model or Stanza's language.")

    @property
    def _language(self) -> str:
        return self.language or "en"

    def _parsed_in(self, result: Any) -> list[str]:
        """Return the labels of the texts that were parsed. A result without the key kept its treebanks."""
        return result.get("parsed", [text.label for text in self.texts if self.models or not text.is_parsed])

    def _frequent_words(self) -> set[str]:
        """Return the frequent words. Counting a text raises its score, so compared texts count equally."""
        corpora = [given.texts() for given in self.frequencies]
        return frequent_words(*corpora if self.frequencies == self.texts else [chain(*corpora)])

    def run(self, attempt: Attempt) -> dict[str, Any]:
        attempt.report("Reading the texts")
        # All texts are parsed or none, because otherwise the parser's errors would pass for a difference.
        parser = self._parser() if self.models or not all(text.is_parsed for text in self.texts) else None
        frequent = self._frequent_words()

        def profile(label: str, trees: Iterable[Tree]) -> tuple[str, dict[str, Any]]:
            features = profile_of(trees, frequent, label)
            return label, {name: astuple(moments) for name, moments in features.items()}

        if not parser:
            profiles = [profile(text.label, self._trees_of(text)) for text in self.texts]
            return {"profiles": profiles, "generated": [], "parser": None, "parsed": []}
        samples = {text: self._sentences_of(text) for text in self.texts}
        references = samples[self.texts[0]]
        generating = len(self.models) * len(references) * (SAMPLING_COST + 1)
        meter = Meter(attempt, sum(map(len, samples.values())) + generating)

        def parse(label: str, sentences: Sequence[str]) -> Iterator[Tree]:
            yield from parser.trees(sentences, partial(meter.report, f"Parsing {label}"))
            meter.done += len(sentences)

        profiles = [profile(text.label, parse(text.label, samples[text])) for text in self.texts]
        generated = []
        for label, model in zip(self.labels, self.models, strict=True):
            generated.append(list(self._generated(label, model, references, meter)))
            profiles.append(profile(label, parse(label, [sentence for sentence, _ in generated[-1]])))
        parsed = [text.label for text in samples]
        return {"profiles": profiles, "generated": generated, "parser": parser.description, "parsed": parsed}

    def _parser(self) -> Parser:
        if self.udpipe:
            with fetched([self.udpipe]) as folder:
                return udpipe_parser(folder / PurePosixPath(self.udpipe).name)
        return stanza_parser(str(self.stanza))

    def _sentences_of(self, text: Input) -> list[str]:
        sentences = text.texts() if text.is_parsed else sentences_in(text.texts(), self._language)
        return random_sample(sentences, self.sentences or PAPER_SENTENCES, self.seed)

    def _trees_of(self, text: Input) -> Iterable[Tree]:
        return random_sample(text.trees(), self.sentences, self.seed) if self.sentences else text.trees()

    def _generated(
        self, label: str, model: Reference, references: Sequence[str], meter: Meter
    ) -> Iterator[tuple[str, bool]]:
        with model.located() as name:
            complete = completer_for(name, self, past_sentence_end=False)
            for pair in first_sentences(references, complete, self.prompt_words, self._language, self.seed):
                meter.report(f"Sampling from {label}")
                meter.done += SAMPLING_COST
                yield pair

    def _profiles(self, result: Any) -> list[Profile]:
        return [
            Profile(label, {name: Moments(*features[name]) for name in MAIN | POS})
            for label, features in result["profiles"]
        ]

    def as_json(self, result: Any) -> list[dict[str, Any]]:
        profiles = self._profiles(result)
        return [profile.beside(profiles[0]) for profile in profiles]

    def tables(self, result: Any) -> dict[str, Table]:
        profiles, notes = self._profiles(result), [*self._method(result), *self.warnings(result)]
        tables = {
            "profile": profile_table("Linguistic profile", MAIN | POS, profiles, notes),
            "features": profile_table("Main linguistic features", MAIN, profiles, notes),
            "pos": profile_table("Shares of the parts of speech", POS, profiles, notes),
        }
        rows: list[list[Value]] = [
            [label, sentence, "yes" if finished else "no"]
            for label, sentences in zip(self.labels, result["generated"], strict=True)
            for sentence, finished in sentences
        ]
        if rows:
            tables["sentences"] = Table("Generated sentences", columns("model", "sentence", "finished"), rows)
        return tables

    def _method(self, result: Any) -> Iterator[str]:
        """Yield the notes that say how the profiles were made."""
        yield f"Frequent words are the top 5% of those in {listed(text.label for text in self.frequencies)}."
        if result["parser"]:
            yield f"Parsed by {result['parser']}: {listed([*self._parsed_in(result), *self.labels])}."
            yield f'Sentences were split by the rules for "{self._language}".'
        if self.models:
            yield (
                f"Each model continued the first {counted(self.prompt_words, 'word')} of each sentence of "
                f"{self.texts[0].label}, with {pairs(self.sampling)}, and its first sentence was kept."
            )

    def warnings(self, result: Any) -> list[str]:
        warnings = [
            f"{cut:,} of the {counted(len(sentences), 'sentence')} of {label} had not ended when it ran "
            "out of room. They count as they are."
            for label, sentences in zip(self.labels, result["generated"], strict=True)
            if (cut := sum(not finished for _, finished in sentences))
        ]
        if 0 < len(self._parsed_in(result)) < len(self.texts):
            warnings.append("Some texts came with their trees, so a difference may be the parser's.")
        if result["parser"] and not self.language:
            warnings.append("No language was named, so sentences were split as in English.")
        return warnings

    def figure(self, result: Any, file_format: str) -> bytes:
        """Draw the result's profiles, and return the file."""
        return draw_profiles(self._profiles(result), file_format)


def _with_unique_labels(texts: Sequence[Input]) -> list[Input]:
    """Number the texts that share a label, because each label heads a column."""
    labels = [text.label for text in texts]
    return [
        replace(text, label=f"{text.label} ({place})") if labels.count(text.label) > 1 else text
        for place, text in enumerate(texts, 1)
    ]
