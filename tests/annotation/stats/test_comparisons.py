import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from annotation.stats.comparisons import compact_letters, holm_corrected
from annotation.stats.estimates import Estimate


def test_holms_correction_leaves_out_the_tests_that_could_not_be_made():
    found = holm_corrected(dict(enumerate(Estimate(p=p) for p in (0.04, None, 0.01, 0.03))))
    expected = multipletests([0.04, 0.01, 0.03], method="holm")[1]
    assert [one.p_holm for one in found.values()] == pytest.approx([expected[0], None, *expected[1:]])


@given(st.sets(st.tuples(st.sampled_from("ABCDE"), st.sampled_from("ABCDE")).filter(lambda p: p[0] < p[1])))
def test_two_systems_share_a_letter_exactly_when_they_are_not_different(different):
    found = {system: set(own.split()) for system, own in compact_letters("ABCDE", sorted(different)).items()}
    assert {(a, b) for a in found for b in found if a < b and not found[a] & found[b]} == different
    assert "a" in found["A"]
