import torch
from scipy import sparse

from skgaifman.nn._layers import SparseProduct


def test_the_sparse_products_gradient_is_right():
    X = sparse.random(6, 5, density=0.3, format="csr", random_state=0)
    weight = torch.linspace(-1, 1, 15, dtype=torch.float64).reshape(5, 3).requires_grad_()
    assert torch.autograd.gradcheck(SparseProduct.apply, (weight, X.data, X.indices, X.indptr))
