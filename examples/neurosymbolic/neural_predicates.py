"""Learn to read scikit-learn's digits from the sums of pairs alone: no image has a label."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from skgaifman import KnowledgeBase
from skgaifman.neurosymbolic import NeuralPredicate

RULE = "sum(X, Y, S) :- digit(X, A), digit(Y, B), plus(A, B, S)."


def main(seed=0, n_digits=10, **options):
    pixels, digits = load_digits(n_class=n_digits, return_X_y=True)
    images = np.array([f"image {n}" for n in range(len(digits))], dtype=object)
    train, test = np.split(
        np.random.default_rng(seed).permutation(len(digits)), [len(digits) // 8 * 6]
    )
    sums = [(images[a], "sum", images[b], digits[a] + digits[b]) for a, b in train.reshape(-1, 2)]
    plus = [(a, "plus", b, a + b) for a in range(n_digits) for b in range(n_digits)]

    def background(part):
        return KnowledgeBase(plus, attributes=pd.DataFrame(pixels[part], images[part]))

    model = NeuralPredicate("digit", range(n_digits), rules=RULE, background=background(train))
    model.set_params(random_state=seed, **options).fit(sums)
    rows = [(image, "digit", digit) for image in images[test] for digit in range(n_digits)]
    chances = model.with_facts(background(test)).predict_proba(rows)[:, 1].reshape(-1, n_digits)
    return {"sums": len(sums), "accuracy": float(np.mean(chances.argmax(axis=1) == digits[test]))}


if __name__ == "__main__":
    print(found := main())
    assert found["accuracy"] >= 0.9
