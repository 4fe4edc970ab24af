"""JSON has a float beside each exact figure, and no float claims more than was proved."""

import math
import sys
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from ccexact.model.figures import to_float, with_floats

HALF = Fraction(1, 2)


@given(st.fractions())
def test_printed_bounds_enclose_the_figure_tightly(value):
    low, high = to_float(value, "lower_bound"), to_float(value, "ratio_high")
    assert Fraction(repr(low)) <= value <= Fraction(repr(high))
    assert high <= math.nextafter(low, math.inf)


def test_a_short_decimal_is_its_own_bound():
    value = Fraction("81.2778")
    assert to_float(value, "lower_bound") == to_float(value, "upper_bound") == 81.2778


def test_floats_are_added_at_any_depth_but_not_among_names():
    record = {"rows": [{"k": 1, "cost": HALF}], "centers": [(HALF,)], "by_name": {"a": HALF}}
    assert with_floats(record | {"objective": None, "reason": None}) == {
        "rows": [{"k": 1, "cost": HALF, "cost_float": 0.5}],
        "centers": [(HALF,)],
        "centers_float": [[0.5]],
        "by_name": {"a": HALF},
        "by_name_float": {"a": 0.5},
        "objective": None,
        "objective_float": None,
        "reason": None,
    }


def test_nothing_is_infinite():
    huge = Fraction(10**400)
    found = with_floats({"lower_bound": huge, "upper_bound": huge, "ratio_high": math.inf})
    assert found["lower_bound_float"] == sys.float_info.max
    assert found["upper_bound_float"] is found["ratio_high"] is found["ratio_high_float"] is None


def test_what_a_program_may_hand_back_is_left_whole():
    claim = {"status": "feasible", "lower_bound": "2/3", "upper_bound": None}
    floats = {"lower_bound": 0.6666666666666666, "upper_bound": None}
    assert with_floats({"claim": claim}) == {"claim": claim, "claim_float": floats}
    assert with_floats({"parameters": {"k": 3}}) == {"parameters": {"k": 3}}


def test_only_the_numerals_of_figures_get_floats():
    found = with_floats({"instance": "12", "amount": "1/2", "objective": "kmeans"})
    assert found == {"instance": "12", "amount": "1/2", "amount_float": 0.5, "objective": "kmeans"}


def test_a_pair_of_bounds_may_lack_an_end():
    found = with_floats({"cost_bounds": [Fraction(2, 3), math.inf]})
    assert found["cost_bounds"][1] is None and found["cost_bounds_float"] == [2 / 3, None]
