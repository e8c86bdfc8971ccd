"""This module trains a byte-level BPE tokenizer, and turns documents into token ids."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from random import Random
from tempfile import TemporaryFile
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import GPT2Tokenizer

from modeling.text.documents import END_OF_TEXT, Document, in_groups, pieces_of
from modeling.text.prefixes import prefix_line

SAMPLE_WORDS = 10_000_000  # the trainer keeps every distinct word, so a large corpus is sampled
PIECE = 10_000  # characters
AT_ONCE = 500_000  # characters; the tokenizer takes about a hundred bytes for each


def train_tokenizer(texts: Iterable[str], words: int, vocabulary: int, seed: int) -> Any:
    """Train a GPT-2 tokenizer on the texts. `words` is their rough size: a large corpus is sampled."""
    bpe, rng = Tokenizer(models.BPE()), Random(seed)
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    bpe.post_processor = processors.ByteLevel(trim_offsets=False)
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        special_tokens=[END_OF_TEXT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    with TemporaryFile("w+") as sample:  # the trainer would read `texts` from threads of its own
        pieces = (piece for text in texts for piece in pieces_of(text, PIECE))
        sample.writelines(json.dumps(piece) + "\n" for piece in pieces if rng.random() * words < SAMPLE_WORDS)
        sample.seek(0)
        bpe.train_from_iterator(map(json.loads, sample), trainer)
    return GPT2Tokenizer(tokenizer_object=bpe)


def encode_documents(
    tokenizer: Any, documents: Iterable[Document], prefix: str
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the token ids of each document's prefix line and those of its text."""
    for group in in_groups(documents, AT_ONCE):
        # Only very long texts are cut: some tokenizers add a space at the start of each piece.
        parts = [
            [prefix_line(prefix, document), *pieces_of(document.text, AT_ONCE // 4)] for document in group
        ]
        ids = iter(_ids_of(tokenizer, list(chain.from_iterable(parts))))
        for pieces in parts:
            yield next(ids), [token for _ in pieces[1:] for token in next(ids)]


def _ids_of(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    return tokenizer(
        texts,
        add_special_tokens=False,
        split_special_tokens=True,  # in a document, END_OF_TEXT is text
        return_attention_mask=False,
        verbose=False,
    )["input_ids"]
