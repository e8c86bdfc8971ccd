import pytest

from tests.annotation.tasks.test_answering import begun, stored_answers

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("typed", "stored"), [("٧٥", "75"), ("１２０", "120"), ("1.125", "1.125"), ("0.500", "0.5")]
)
def test_a_magnitude_may_be_typed_in_any_script(typed, stored):
    study, visitor = begun("rating", scale="magnitude")
    visitor.submit(rating_1=typed)
    assert [answer for *_, answer in stored_answers(study)] == [stored]


@pytest.mark.parametrize("typed", ["1.000", "12.500", "1,000"])
def test_a_separator_for_thousands_is_not_read_as_a_decimal_point(typed):
    study, visitor = begun("rating", scale="magnitude")
    assert visitor.submit(rating_1=typed).says("no separator for thousands")
    assert not stored_answers(study)
