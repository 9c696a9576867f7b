import random

import pytest

from skgaifman.io import _coder


@pytest.mark.parametrize("odd", ["a", 7, "a\0b", "\ud800"], ids=ascii)
@pytest.mark.parametrize("seed", range(10))
def test_labels_are_coded_as_by_a_dictionary(monkeypatch, seed, odd):
    monkeypatch.setattr(_coder, "MANY_LABELS", 5)
    rng, coder, known = random.Random(seed), _coder.Coder(), {"": -1}
    for block in range(12):
        sizes = rng.choices([0, 1, 2, 3, 4, 500], k=rng.randint(1, 99))
        cells = ["".join(rng.choices("abé東", k=size)) for size in sizes] + [odd] * (block == seed)
        assert coder.encode(cells).tolist() == [known.setdefault(c, len(known) - 1) for c in cells]
    assert (coder._table is not None) == (odd == "a")
    assert coder.labels.tolist() == list(known)[1:]
