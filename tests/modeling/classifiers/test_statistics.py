from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from modeling.classifiers.analysis.statistics import accuracy_and_f1, confusion, holm, paired_test
from modeling.classifiers.methods.scores import Scores, Tokens, ensemble_of


def guesses(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(4, size, p=[0.5, 0.3, 0.2, 0])
    return truth, np.where(rng.random(size) < 0.4, truth, rng.integers(4, size=size))


def test_accuracy_macro_f1_and_confusion_agree_with_scikit_learn():
    truth, predicted = guesses(200)
    accuracy, f1 = accuracy_and_f1(truth, predicted, np.arange(200) // 3)
    assert accuracy.value == pytest.approx(accuracy_score(truth, predicted))
    assert f1.value == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert f1.low < f1.value < f1.high
    assert confusion(truth, predicted, 4).tolist() == confusion_matrix(truth, predicted).tolist()


def test_more_texts_that_only_repeat_their_authors_do_not_narrow_the_interval():
    truth, predicted = guesses(100)
    once, _ = accuracy_and_f1(truth, predicted, np.arange(100))
    tenfold, _ = accuracy_and_f1(truth.repeat(10), predicted.repeat(10), np.arange(100).repeat(10))
    exact = binomtest(int((truth == predicted).sum()), 100).proportion_ci(method="wilson")
    assert tenfold == once
    assert (once.low, once.high) == pytest.approx(tuple(exact), abs=0.015)


def test_a_perfect_score_has_an_interval_and_one_author_has_none():
    truth = np.arange(20) % 2
    perfect, _ = accuracy_and_f1(truth, truth, np.arange(20) // 2)
    assert (perfect.low, perfect.high) == pytest.approx(tuple(binomtest(10, 10).proportion_ci()))
    assert accuracy_and_f1(truth, truth, np.zeros(20, int))[0].low is None


def test_with_one_text_to_an_author_the_paired_test_is_mcnemars():
    first, second = (np.equal(*guesses(80, seed)) for seed in (1, 2))
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    difference, p = paired_test(first, second, np.arange(80))
    assert (difference.value, p) == pytest.approx(
        ((wins - losses) / 80, binomtest(wins, wins + losses).pvalue)
    )
    assert paired_test(first, first, np.arange(80))[1] == 1


def test_the_paired_test_swaps_whole_authors():
    authors = np.repeat(np.arange(6), [5, 1, 3, 2, 4, 1])
    first, second = authors != 3, np.isin(authors, [1, 3])
    gaps = np.array([5, 0, 3, -2, 4, 1])
    as_large = [abs(gaps @ signs) >= 11 for signs in product([1, -1], repeat=6)]
    assert paired_test(first, second, authors)[1] == pytest.approx(np.mean(as_large))


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_ensemble_is_the_mean_of_scores_standardised_within_a_text():
    first = np.array([[-4.02, -4.01, -4.0], [1.0, 1.0, 1.0]])
    second = np.array([[30.0, 0.0, 0.0], [0.0, 3.0, 0.0]])
    a, b = 1.5**0.5, 0.5**0.5
    expected = np.array([[2 * b - a, -b, a - b], [-b, 2 * b, -b]]) / 2
    np.testing.assert_allclose(ensemble_of([Scores(first), Scores(second)]).values, expected, atol=1e-9)


def test_with_two_classes_the_surer_member_wins():
    def leaning(gaps):
        losses = np.stack([np.zeros(4), gaps], axis=1) + 3
        return Scores.of_tokens(Tokens(np.array([4]), np.arange(4), losses))

    sure, unsure = np.array([0.1, 0.1, 0.1, 0.1]), np.array([5.0, -4.0, 5.0, -4.0])
    assert ensemble_of([leaning(sure), leaning(-unsure)]).winners.tolist() == [0]
    assert ensemble_of([leaning(-sure), leaning(unsure)]).winners.tolist() == [1]
