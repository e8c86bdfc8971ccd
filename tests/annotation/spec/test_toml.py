import tomllib

from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from annotation.spec.study import parse_spec
from annotation.spec.toml import as_toml, without_empty
from tests.factories import generated_spec

KEYS = st.text('ab .=]"è\n', max_size=4)
VALUES = st.recursive(
    st.booleans() | st.integers(0, 9) | st.text('a]\\"\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_nesting_reads_back_the_same(data):
    assert tomllib.loads(as_toml(data)) == data


def test_lists_of_tables_are_never_inline():
    data = {"tasks": [{"criteria": [{"name": "a"}], "kind": "k", "strings": {"x": "y"}}], "seed": 1}
    assert as_toml(data) == (
        'seed = 1\n\n[[tasks]]\nkind = "k"\n\n[[tasks.criteria]]\nname = "a"\n\n[tasks.strings]\nx = "y"\n'
    )


def test_only_what_means_the_same_when_left_out_is_left_out():
    class Inner(BaseModel):
        size: int = 1
        usually_empty: list[int] = []
        usually_filled: list[int] = [1]

    class Outer(BaseModel):
        unused: Inner = Inner()
        used: list[Inner]

    part = Outer(used=[Inner(usually_filled=[])])
    assert without_empty(part.model_dump(), part) == {"used": [{"size": 1, "usually_filled": []}]}


def test_the_design_is_spelt_out_even_at_its_defaults():
    spec = generated_spec(design={})
    data = without_empty(spec.as_data(), spec)
    assert (data["design"]["items"], data.keys() & {"recruiting", "quality", "strings"}) == (100, set())


def test_a_spec_with_every_nested_part_reads_back_the_same():
    question = {"question": "Pick\none", "options": ["18 to 30", "older"]}
    criteria = [{"name": name, "question": f"How {name}?"} for name in ("fluent", "true")]
    spec = generated_spec(
        tasks=[{"kind": "rating", "subjects": 4, "criteria": criteria}, {"kind": "ranking", "subjects": 4}],
        recruiting={"codes": {"completed": "C1"}, "screening": [question | {"quotas": {"18 to 30": 2}}]},
        quality={"checks": [question | {"accept": ["older"]}]},
    )
    assert parse_spec(tomllib.loads(as_toml(without_empty(spec.as_data(), spec)))) == spec
