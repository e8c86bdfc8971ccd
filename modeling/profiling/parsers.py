"""This module parses sentences with UDPipe or Stanza. Both are optional installs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PurePath

from modeling.profiling.trees import Tree, Word
from workspace.core.errors import InputError, naming

BATCH = 200  # sentences
NOT_INSTALLED = "That parser is an optional install. Add it with: pip install"
# By the names of UDPipe's published models.
LANGUAGES = {
    "arabic": "ar", "armenian": "hy", "bulgarian": "bg", "catalan": "ca", "danish": "da", "dutch": "nl",
    "english": "en", "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi",
    "italian": "it", "japanese": "ja", "kazakh": "kk", "marathi": "mr", "polish": "pl", "portuguese": "pt",
    "russian": "ru", "slovak": "sk", "spanish": "es", "tamil": "ta", "telugu": "te", "ukrainian": "uk",
}  # fmt: skip


@dataclass(frozen=True)
class Parser:
    """A parser turns sentences into dependency trees, and has a description for the tables' notes."""

    description: str
    words_of: Callable[[Sequence[str]], list[list[Word]]]

    def trees(
        self, sentences: Sequence[str], advance: Callable[[int], None] = lambda _: None
    ) -> Iterator[Tree]:
        """Yield one tree for each sentence that has words. The parser may not split a sentence again."""
        for start in range(0, len(sentences), BATCH):
            advance(start)
            batch = sentences[start : start + BATCH]
            yield from (Tree(*pair) for pair in zip(batch, self.words_of(batch), strict=True) if pair[1])


def udpipe_language(path: str) -> str | None:
    """Return the language that a model's file is named for, such as italian-isdt-ud-2.5-191206.udpipe."""
    return LANGUAGES.get(PurePath(path).stem.partition("-")[0].lower())


def udpipe_parser(path: Path) -> Parser:
    """Load a UDPipe 1 model from its file."""
    try:
        from ufal import udpipe
    except ImportError as error:
        raise InputError(f"{NOT_INSTALLED} ufal.udpipe") from error
    model = udpipe.Model.load(str(path))
    if model is None:
        raise InputError(f'"{path.name}" is not a model of UDPipe 1.')
    tokenizer, failure = model.newTokenizer(model.TOKENIZER_PRESEGMENTED), udpipe.ProcessingError()
    if tokenizer is None:
        raise InputError(f'The UDPipe model "{path.name}" has no tokenizer.')

    def parse(text: str) -> list[Word]:
        sentence = udpipe.Sentence()
        tokenizer.setText(text)
        if tokenizer.nextSentence(sentence, failure):
            model.tag(sentence, model.DEFAULT, failure)
            model.parse(sentence, model.DEFAULT, failure)
        if failure.occurred():
            raise InputError(f'The UDPipe model "{path.name}" failed: {failure.message}')
        return [Word(w.form, w.upostag, w.head, w.deprel.partition(":")[0]) for w in sentence.words if w.id]

    return Parser(f"UDPipe {version('ufal.udpipe')} with {path.name}", lambda batch: list(map(parse, batch)))


def stanza_parser(language: str) -> Parser:
    """Load Stanza's model for a language, which Stanza downloads if it must."""
    from modeling.lm.device import find_device

    try:
        import stanza
    except ImportError as error:
        raise InputError(f"{NOT_INSTALLED} stanza") from error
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
