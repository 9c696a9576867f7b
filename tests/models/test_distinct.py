import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from skgaifman._models.classification._relation_model import distinct_rows

MATRICES = arrays(np.float32, (30, 4), elements=st.sampled_from([0, 0, 1, -2.5]), fill=st.nothing())


@given(MATRICES, st.sets(st.integers(0, 3), min_size=1))
def test_matches_numpy(dense, columns):
    columns = np.array(sorted(columns))
    rows, which = distinct_rows(sparse.csr_matrix(dense), columns)
    np.testing.assert_array_equal(rows.toarray()[which], dense[:, columns])
    assert rows.shape[0] == len(np.unique(dense[:, columns], axis=0))
