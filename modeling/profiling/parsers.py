"""Parsing sentences with UDPipe or Stanza. Both are optional installs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

from modeling.profiling.trees import Tree, Word
from workspace.core.errors import InputError, naming

BATCH = 200  # sentences
# By the names of UDPipe's published models.
LANGUAGES = {
    "arabic": "ar", "armenian": "hy", "bulgarian": "bg", "catalan": "ca", "danish": "da", "dutch": "nl",
    "english": "en", "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi",
    "italian": "it", "japanese": "ja", "kazakh": "kk", "marathi": "mr", "polish": "pl", "portuguese": "pt",
    "russian": "ru", "slovak": "sk", "spanish": "es", "tamil": "ta", "telugu": "te", "ukrainian": "uk",
}  # fmt: skip


@dataclass(frozen=True)
class Parser:
    description: str
    words_of: Callable[[Sequence[str]], list[list[Word]]]

    def trees(
        self, sentences: Sequence[str], advance: Callable[[int], None] = lambda _: None
    ) -> Iterator[Tree]:
        """One for each sentence: the parser may not split them again."""
        for start in range(0, len(sentences), BATCH):
            advance(start)
            batch = sentences[start : start + BATCH]
            yield from (Tree(*pair) for pair in zip(batch, self.words_of(batch), strict=True) if pair[1])


def _installed(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"That parser is an optional install. Add it with: pip install {package}") from error


def udpipe_language(path: str) -> str | None:
    """Return the language that a model's file is named for, such as italian-isdt-ud-2.5-191206.udpipe."""
    return LANGUAGES.get(PurePath(path).stem.partition("-")[0].lower())


def udpipe_parser(path: Path) -> Parser:
    udpipe = _installed("ufal.udpipe", "ufal.udpipe")
    model = udpipe.Model.load(str(path))
    if model is None:
        raise InputError(f'"{path.name}" is not a model of UDPipe 1.')
    tokenizer, error = model.newTokenizer(model.TOKENIZER_PRESEGMENTED), udpipe.ProcessingError()
    if tokenizer is None:
        raise InputError(f'The UDPipe model "{path.name}" has no tokenizer.')

    def parse(text: str) -> list[Word]:
        sentence = udpipe.Sentence()
        tokenizer.setText(text)
        if tokenizer.nextSentence(sentence, error):
            model.tag(sentence, model.DEFAULT, error)
            model.parse(sentence, model.DEFAULT, error)
        if error.occurred():
            raise InputError(f'The UDPipe model "{path.name}" failed: {error.message}')
        return [Word(w.form, w.upostag, w.head, w.deprel.partition(":")[0]) for w in sentence.words if w.id]

    return Parser(f"UDPipe {version('ufal.udpipe')} with {path.name}", lambda batch: list(map(parse, batch)))


def stanza_parser(language: str) -> Parser:
    from modeling.lm.device import find_device

    stanza = _installed("stanza", "stanza")
    with naming(f'Stanza\'s model for "{language}"'):
        pipeline = stanza.Pipeline(
            language,
            processors="tokenize,pos,lemma,depparse",  # it adds mwt where the language has them
            tokenize_no_ssplit=True,
            download_method=stanza.DownloadMethod.REUSE_RESOURCES,
            device=str(find_device()),
            logging_level="WARN",
        )

    def parse(batch: Sequence[str]) -> list[list[Word]]:
        return [
            [Word(w.text, w.upos, w.head, w.deprel.partition(":")[0]) for w in document.iter_words()]
            for document in pipeline.bulk_process(list(batch))
        ]

    return Parser(f"Stanza {version('stanza')} for {language}", parse)
