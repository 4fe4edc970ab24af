"""Sums of roots and of logarithms get their exact sign."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from ccexact.model.reals import logarithms, radicals


@given(st.fractions(0, 10**30, max_denominator=10**9), st.integers(1, 7), st.integers(0, 200))
def test_a_root_is_enclosed_and_a_rational_one_is_exact(value, degree, bits):
    found = radicals.root(value, bits, degree)
    assert found.low**degree <= value <= found.high**degree
    assert (found.high - found.low) * 2**bits <= found.high
    assert radicals.root(value**degree, bits, degree).value == value


@pytest.mark.parametrize(
    ("terms", "degree", "sign"),
    [
        ([], 2, 0),
        ([(1, 2), (1, 8), (-1, 18)], 2, 0),
        ([(1, 10), (1, 11), (-1, 5), (-1, 18)], 2, 1),
        ([(2, Fraction(1, 2)), (-1, 2), (5, 0)], 2, 0),
        ([(1, 2), (1, 16), (-1, 54)], 3, 0),
        ([(1, 2), (1, 8), (-1, 18)], 3, 1),
        ([(1, 10**900 + 1), (1, 10**900 - 1), (-2, 10**900)], 2, -1),
        ([(1, 1009**2 * 1013), (-1009, 1013)], 2, 0),
    ],
)
def test_signs(terms, degree, sign):
    assert radicals.sign(terms, degree) == sign
    assert radicals.is_zero(terms, degree) == (sign == 0)


@given(st.lists(st.tuples(st.integers(-2, 2), st.sampled_from([1, 2, 3, 4, 6, 8, 12, 18, 27]))))
def test_sums_agree_with_sympy(terms):
    assert radicals.sign(terms) == sympy.sign(sum(c * sympy.sqrt(x) for c, x in terms))
    product = sympy.prod(sympy.Integer(x) ** c for c, x in terms)
    assert logarithms.is_zero(terms) == (product == 1)
    assert logarithms.is_zero([*terms, (-1, int(product.p)), (1, int(product.q))] if terms else [])


@given(st.integers(1, 10**400), st.integers(1, 400))
def test_fixed_logarithms(argument, places):
    assert abs(logarithms.fixed_log(argument, places) - sympy.log(argument).n(200) * 2**places) < 2
