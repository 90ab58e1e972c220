"""Spoil one argument of a call. The outcome must be finite, or a ValueError of our own."""

import traceback

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from cytobayes import abc

EXTREMES = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-320, 1e-30, 1e9, -1e9, 1e30, 1e308]


@st.composite
def spoiled(draw, good):
    """The good value with an extreme in it, scaled, reshaped, or something else altogether."""
    array = np.array(good, float)
    how = draw(st.sampled_from(["entry", "entry", "scale", "fill", "cut", "other"]))
    with np.errstate(all="ignore"):
        if how == "entry":
            array.flat[draw(st.integers(0, array.size - 1))] = draw(st.sampled_from(EXTREMES))
        elif how == "scale":
            array = np.asarray(array * draw(st.sampled_from([1e-300, 1e-12, -1, 1e4, 1e300])))
        elif how == "fill":
            array[...] = draw(st.sampled_from(EXTREMES))
        elif how == "cut":
            array = np.atleast_1d(array)[..., :: draw(st.sampled_from([-1, 2]))][
                : draw(st.integers(0, 9))
            ]
        else:
            shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
            others = st.sampled_from(["text", [[1], [2, 3]], {"a": 1}, 10**400, object()])
            return draw(others | arrays.arrays(arrays.scalar_dtypes(), shapes))
    array.flags.writeable = False
    return array if array.ndim else array.item()


def answer_or_refusal(function, *arguments, **named):
    """None for a refusal. Some library's message would not name the argument, and is raised."""
    try:
        return function(*arguments, **named)
    except abc.SimulationError:
        return None
    except ValueError as refusal:
        source = traceback.extract_tb(refusal.__traceback__)[-1]
        if "cytobayes" not in source.filename or not source.line.startswith("raise"):
            raise
        return None


def check_spoiled_call(function, good, data):
    key = data.draw(st.sampled_from(list(good)))
    answer = answer_or_refusal(function, **good | {key: data.draw(spoiled(good[key]))})
    assert answer is None or np.isfinite(np.asarray(answer)).all()
