import pytest

from modeling.profiling.features import Moments, effect_size, features_of, frequent_words, profile_of
from modeling.profiling.model_sentences import first_sentences
from modeling.profiling.parsers import udpipe_parser
from modeling.profiling.trees import is_conllu, read_trees
from modeling.text.continuation import Continuation
from tests.texts import made_up_sentences
from tests.treebank import conllu_of
from workspace.core.errors import InputError


def lines(*rows):
    """From id, form, tag, head and relation."""
    return ["{}\t{}\t_\t{}\t_\t_\t{}\t{}\t_\t_".format(*row.split()) if row else "" for row in rows]


TREES = lines(
    *("1 Il DET 2 det", "2 tetto NOUN 7 nsubj", "3-4 della _ _ _", "3 di ADP 5 case", "4 la DET 5 det"),
    *("5 casa NOUN 2 nmod", "6 è AUX 7 cop", "7 rosso ADJ 0 root", "8 e CCONJ 9 cc", "8.1 è AUX _ _"),
    *("9 brilla VERB 7 conj", "10 . PUNCT 1 punct", "", "1 Ecco ADV 0 root", "2 ! PUNCT 1 punct"),
)


def test_a_sentences_features_are_profiling_uds():
    first, second = (features_of(tree, {"della", "è"}) for tree in read_trees(TREES, "a"))
    expected = {"cpt": 28 / 9, "tps": 10, "tpc": 5, "ll_max": 5, "ll_avg": 16 / 8, "frequent": 2 / 8}
    assert first.items() >= (expected | {"pos_det": 0.2, "pos_punct": 0.1}).items()
    assert second.items() >= {"cpt": 4, "tps": 2, "tpc": 0, "ll_max": 0, "ll_avg": 0}.items()


def test_moments_are_over_sentences_and_the_ratio_is_of_means():
    profile = profile_of(read_trees(TREES, "a"), (), "a")
    assert (profile["tps"].mean, profile["tps"].std) == (6, pytest.approx(32**0.5))
    assert profile["ll_max_tps"] == Moments(2.5 / 6, None, 2)


def test_the_effect_size_is_cohens_d_and_needs_some_spread():
    assert effect_size(Moments(10, 3, 11), Moments(8, 1, 6)) == pytest.approx(-2 / (95 / 15) ** 0.5)
    assert effect_size(Moments(1, 0, 5), Moments(2, 0, 5)) is None


def test_frequent_words_are_the_top_twentieth():
    words = [a + b for a in "abcdefgh" for b in "abcde"]
    assert frequent_words([" ".join(words), "He, he! L'aa 1234 1234 1234 aa."]) == {"aa", "he", "ab"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1 Ecco ADV 0 root".replace(" ", "\t")], "line 1: a line of CoNLL-U has ten columns"),
        (lines("1 Ecco ADV _ _"), "line 1: the word has no head"),
        (lines("1 Ecco RB 0 root"), '"RB" is not a part of speech of Universal Dependencies'),
        (lines("1 Ecco ADV 0 root", "1 Ecco ADV 0 root"), "line 2: word 2 should come here"),
        (lines("1 Il DET 2 det"), "a head lies outside this sentence"),
    ],
)
def test_what_is_no_tree_is_named_with_its_line(rows, message):
    with pytest.raises(InputError, match=message):
        list(read_trees(rows, "a"))


def test_conllu_is_known_by_its_first_word():
    assert (is_conllu(["# newdoc", "", *TREES]), is_conllu(["1 Il tetto."])) == (True, False)


def test_only_a_first_sentence_is_kept():
    answers = [
        (" dice il sig. Rossi. Poi esce", False),
        ("\nAltro", False),
        (" e\0 poi", False),
        (" va", True),
    ]
    asked = []

    def complete(requests):
        asked.extend(requests)
        return [Continuation(*answer) for answer in answers]

    found = list(first_sentences(["Lo dico io."] * 4, complete, 1, "it", 0))
    assert found == [
        ("Lo dice il sig. Rossi.", True),
        ("Lo", True),
        ("Lo e\ufffd poi", False),
        ("Lo va", True),
    ]
    assert len({request.seed for request in asked}) == 4
    assert [asked[0].is_enough(text) for text in (" dice il sig. Rossi e", " dice. Poi esce")] == [
        False,
        True,
    ]


def test_udpipe_gives_one_tree_for_each_sentence_that_it_is_given(udpipe_model):
    sentences = made_up_sentences(5, seed=9)
    gold = list(read_trees(conllu_of(sentences).splitlines(), "gold"))
    *parsed, joined = udpipe_parser(udpipe_model).trees([*sentences, " ".join(sentences)])
    assert [[w[:2] for w in tree.words] for tree in parsed] == [[w[:2] for w in tree.words] for tree in gold]
    assert len(joined.words) == sum(len(tree.words) for tree in gold)


def test_a_file_that_is_no_udpipe_model_is_named(corpus_file):
    with pytest.raises(InputError, match=r'"corpus\.txt" is not a model of UDPipe'):
        udpipe_parser(corpus_file)
