"""The GePpeTto paper's Tables 2 and 3."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, Self

from pydantic import Field

from modeling.evaluation.inputs import Input
from modeling.evaluation.request import MAX_TEXTS, Request
from modeling.inference.complete import completer_for
from modeling.lm.settings import LANGUAGE_CODE, SamplingSettings
from modeling.profiling.features import MAIN, POS, Moments, frequent_words, profile_of
from modeling.profiling.openings import first_sentences
from modeling.profiling.parsers import Parser, stanza_parser, udpipe_language, udpipe_parser
from modeling.profiling.tables import Profile, draw_profiles, profile_table
from modeling.profiling.trees import Tree
from modeling.text.random_sample import drawn
from modeling.text.sentences import sentences_in
from modeling.training.meter import Meter
from modeling.training.references import Reference
from worker.attempts import Attempt
from worker.models import Queue
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed, pairs
from workspace.storage.folders import fetched
from workspace.tables.table import Table, Value, columns

AS_IN_THE_PAPER = 19_000  # sentences
GENERATING = 10  # what a sentence costs, roughly, if parsing it costs 1
SETTINGS = ("stanza", "language", "sentences", "prompt_words", *SamplingSettings.model_fields)
TABLES = ("profile", "features", "pos", "sentences")
NO_PARSER = "Name a UDPipe model or Stanza's language, or bring CoNLL-U."


class Profiles(Request, SamplingSettings):
    """The first text is the reference: models begin as its sentences do, and all are compared with it."""

    kind = "profile"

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
        description="At most so many of each text, drawn at random. Default: 19,000 if they must be parsed.",
    )
    prompt_words: int = Field(1, ge=1, le=50, description="Of each reference sentence. Default: 1.")

    def with_defaults(self) -> Self:
        """A model trained here brings its held-out text as the reference, and its sources' frequencies."""
        trained = next((model.trained for model in self.models if model.trained), None)
        texts = self.texts or ([Input.of(trained.held_out)] if trained and trained.held_out else [])
        sources = [Input.of(source.corpus) for source in trained.sources.all()] if trained else []
        chains = (model.trained.settings_data.get("language") for model in self.models if model.trained)
        languages = [self.language, self.stanza, *chains, udpipe_language(self.udpipe or "")]
        texts = _told_apart(texts)
        settled = {
            "texts": texts,
            "frequencies": self.frequencies or sources or texts,
            "language": next(filter(None, languages), None),
        }
        return self.model_copy(update=settled)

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
        if not (self.udpipe or self.stanza):
            if raw := [text.label for text in self.texts if not text.is_parsed]:
                raise InputError(f"{raw[0]} is not CoNLL-U, so it needs a parser. {NO_PARSER}")
            if self.models:
                raise InputError(
                    "A model's sentences need a parser. Name a UDPipe model or Stanza's language."
                )

    @property
    def _language(self) -> str:
        return self.language or "en"

    @property
    def _needs_parsing(self) -> bool:
        """Say whether to parse. All texts or none are, or a parser's errors would pass for a difference."""
        return bool(self.models) or not all(text.is_parsed for text in self.texts)

    def _parsed_in(self, result: Any) -> list[str]:
        """Return the labels of the texts that were parsed. A result without the key kept its treebanks."""
        return result.get("parsed", [text.label for text in self.texts if self.models or not text.is_parsed])

    def _frequent_words(self) -> set[str]:
        """Count the frequent words. A text that is counted scores higher, so compared texts count equally."""
        corpora = [given.texts() for given in self.frequencies]
        return frequent_words(*corpora if self.frequencies == self.texts else [chain(*corpora)])

    def run(self, attempt: Attempt) -> dict[str, Any]:
        attempt.report("Reading the texts")
        unparsed = {text: self._sentences_of(text) for text in self.texts if self._needs_parsing}
        parser = self._parser() if unparsed else None
        frequent = self._frequent_words()
        references = unparsed.get(self.texts[0], [])
        generating = len(self.models) * len(references) * (GENERATING + 1)
        meter = Meter(attempt, sum(map(len, unparsed.values())) + generating)

        def parsed(label: str, sentences: Sequence[str]) -> Iterator[Tree]:
            yield from parser.trees(sentences, partial(meter.report, f"Parsing {label}")) if parser else ()
            meter.done += len(sentences)

        def profiled(label: str, trees: Iterable[Tree]) -> tuple[str, dict[str, Any]]:
            return label, {name: astuple(own) for name, own in profile_of(trees, frequent, label).items()}

        profiles = [
            profiled(
                text.label, parsed(text.label, unparsed[text]) if text in unparsed else self._trees_of(text)
            )
            for text in self.texts
        ]
        generated = []
        for label, model in zip(self.labels, self.models, strict=True):
            generated.append(own := list(self._generated(label, model, references, meter)))
            profiles.append(profiled(label, parsed(label, [sentence for sentence, _ in own])))
        return {
            "profiles": profiles,
            "generated": generated,
            "parser": parser and parser.description,
            "parsed": [text.label for text in unparsed],
        }

    def _parser(self) -> Parser:
        if self.udpipe:
            with fetched([self.udpipe]) as folder:
                return udpipe_parser(folder / PurePosixPath(self.udpipe).name)
        return stanza_parser(str(self.stanza))

    def _sentences_of(self, text: Input) -> list[str]:
        sentences = text.texts() if text.is_parsed else sentences_in(text.texts(), self._language)
        return drawn(sentences, self.sentences or AS_IN_THE_PAPER, self.seed)

    def _trees_of(self, text: Input) -> Iterable[Tree]:
        return drawn(text.trees(), self.sentences, self.seed) if self.sentences else text.trees()

    def _generated(
        self, label: str, model: Reference, references: Sequence[str], meter: Meter
    ) -> Iterator[tuple[str, bool]]:
        with model.located() as name:
            complete = completer_for(name, self, past_sentence_end=False)
            for found in first_sentences(references, complete, self.prompt_words, self._language, self.seed):
                meter.report(f"Sampling from {label}")
                meter.done += GENERATING
                yield found

    def _profiles(self, result: Any) -> list[Profile]:
        return [
            Profile(label, {name: Moments(*found[name]) for name in MAIN | POS})
            for label, found in result["profiles"]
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
            for label, own in zip(self.labels, result["generated"], strict=True)
            for sentence, finished in own
        ]
        if rows:
            tables["sentences"] = Table("Generated sentences", columns("model", "sentence", "finished"), rows)
        return tables

    def _method(self, result: Any) -> Iterator[str]:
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
        found = [
            f"{cut:,} of the {counted(len(own), 'sentence')} of {label} had not ended when it ran out of "
            "room. They count as they are."
            for label, own in zip(self.labels, result["generated"], strict=True)
            if (cut := sum(not finished for _, finished in own))
        ]
        if 0 < len(self._parsed_in(result)) < len(self.texts):
            found.append("Some texts came with their trees, so a difference may be the parser's.")
        if result["parser"] and not self.language:
            found.append("No language was named, so sentences were split as in English.")
        return found

    def figure(self, result: Any, file_format: str) -> bytes:
        return draw_profiles(self._profiles(result), file_format)


def _told_apart(texts: Sequence[Input]) -> list[Input]:
    """A label heads a column."""
    labels = [text.label for text in texts]
    return [
        replace(text, label=f"{text.label} ({place})") if labels.count(text.label) > 1 else text
        for place, text in enumerate(texts, 1)
    ]
