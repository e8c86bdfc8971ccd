"""Trees for the made-up Italian, and a real UDPipe model that learns them in seconds."""

import re

from tests.texts import ADJECTIVES, NOUNS, VERBS, made_up_sentences

TAGS = {
    **dict.fromkeys(NOUNS, "NOUN"),
    **dict.fromkeys(VERBS, "VERB"),
    **{words.split()[-1]: "ADJ" for words in ADJECTIVES},
    **dict.fromkeys(["il", "un"], "DET"),
    **dict.fromkeys(["più", "così"], "ADV"),
    **dict.fromkeys(",.", "PUNCT"),
}


def conllu_of(sentences):
    """Every word hangs from its sentence's first verb."""
    lines = []
    for sentence in sentences:
        words = re.findall(r"\w+|\S", sentence)
        tags = [TAGS.get(word.lower(), "CCONJ") for word in words]
        root = tags.index("VERB") + 1
        lines.append(f"# text = {sentence}")
        for place, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
            head, relation = (0, "root") if place == root else (root, "punct" if tag == "PUNCT" else "dep")
            glued = "SpaceAfter=No" if tags[place : place + 1] == ["PUNCT"] else "_"
            lines.append(f"{place}\t{word}\t{word.lower()}\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t{glued}")
        lines.append("")
    return "\n".join(lines) + "\n"


def train_udpipe(path):
    from ufal import udpipe

    reader, trees, error = (
        udpipe.InputFormat.newConlluInputFormat(),
        udpipe.Sentences(),
        udpipe.ProcessingError(),
    )
    reader.setText(conllu_of(made_up_sentences(150, seed=3)))
    while reader.nextSentence(tree := udpipe.Sentence(), error):
        trees.push_back(tree)
    options = ("epochs=1;dimension=16", "iterations=2;models=1", "iterations=3;hidden_layer=20")
    path.write_bytes(udpipe.Trainer.train("morphodita_parsito", trees, udpipe.Sentences(), *options, error))
    return path
