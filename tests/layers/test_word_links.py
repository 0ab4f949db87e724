import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.layers import WordLinks
from tests.layers.batches import LAYOUTS, any_backend

IDS = st.integers(1, 9)
LINKS = st.dictionaries(
    st.tuples(IDS, IDS).filter(lambda pair: pair[0] != pair[1]), st.integers(1, 7)
)
SENTENCE = st.lists(IDS | st.just(2**30), max_size=5)
REVERSES = [0, 2, 1]


@given(LINKS, st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=3), LAYOUTS)
@any_backend
def test_finds_each_link_from_both_ends_and_no_other(links, pairs, layout):
    links = {(a, b): bits for (a, b), bits in links.items() if (b, a) not in links}
    ends = np.reshape(list(links), (-1, 2)).T
    layer = WordLinks.from_links(*ends, list(links.values()), REVERSES)
    sides = [[np.int32(each) for each in side] for side in zip(*pairs, strict=True)]
    found = np.asarray(layer(list(map(layout, sides))))

    expected = np.zeros_like(found)
    for row, (first, second) in enumerate(pairs):
        for i, j, kind in np.ndindex(len(first), len(second), 3):
            ahead = links.get((first[i], second[j]), 0) >> kind
            back = links.get((second[j], first[i]), 0) >> REVERSES[kind]
            expected[row, i, j, kind] = (ahead | back) & 1
    assert np.array_equal(found, expected)


def test_a_long_list_keeps_the_commonest_words():
    others = np.arange(1, 1_500)
    layer = WordLinks.from_links(others * 0 + 2_000, others, others * 0 + 1, [0])
    found = layer([keras.ops.array([[2_000]]), keras.ops.array(others[None])])
    assert np.array_equal(found[0, 0, :, 0], others <= 1_023)


def test_ids_that_float32_would_round_are_refused():
    with pytest.raises(ValueError, match="at most 16,777,216"):
        WordLinks.from_links([1], [2**23], [1], [0, 1])
