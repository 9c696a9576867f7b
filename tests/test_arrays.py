import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skgaifman._utils.arrays import distinct, first_of_each, sort_keys, stable_order

KEYS = st.lists(
    st.integers(-3, 3) | st.integers(-(2**61), 2**62) | st.sampled_from([255, 256, 2**40])
)


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 5, 2**31 - 1])] * 5), min_size=1))
def test_sort_keys_order_rows_without_overflow(rows):
    keys = sort_keys(np.array(rows, dtype=np.int32).T)
    assert [rows[at] for at in np.argsort(keys)] == sorted(rows)
    assert len(set(keys)) == len(set(rows))


@given(KEYS)
def test_stable_order_is_a_stable_sort(keys):
    expected = sorted(range(len(keys)), key=keys.__getitem__)
    assert stable_order(np.array(keys, dtype=np.int64)).tolist() == expected


@given(KEYS)
def test_first_of_each(keys):
    expected = [keys.index(key) for key in sorted(set(keys))]
    assert first_of_each(np.array(keys, dtype=np.int64)).tolist() == expected


def test_distinct_is_unique():
    for size in (0, 1, 500):
        values = np.random.default_rng(0).integers(-9, 99, size)
        np.testing.assert_array_equal(distinct(values), np.unique(values))
