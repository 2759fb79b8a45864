"""`relief.score` and `relief.permute` beside CORElearn and AppliedPredictiveModeling.

A long run meets a few small regression tables on which R's own rounding decides a result, and
reports them: standardized scores in the thousands, and RReliefFwithMSE where all features tie.
"""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parity import r
from parity.corelearn_cases import ESTIMATORS, compare, run, run_in_r
from parity.live import check
from tests.relief.tables import SEEDS, k_option, tables

# Each estimator has a test of its own, and R takes long over each call.
EXAMPLES = max(1, settings().max_examples // 4)

COST_ESTIMATORS = (
    *("ReliefFexpC", "ReliefFavgC", "ReliefFpe", "ReliefFpa", "ReliefFsmp", "ReliefKukar"),
)


@st.composite
def calls(draw, estimator):
    """A table, and options under R's names."""
    # On fewer rows permuted scores can all but coincide, and standardizing magnifies the last bit.
    frame = draw(tables(estimator, least_rows=20, most_rows=120)).rename({"y": "outcome"})
    n_classes = frame["outcome"].n_unique()
    choices = {
        "ReliefIterations": st.sampled_from([-2, -1, 1, 7, 1000]),
        "quotientExpRankDistance": st.floats(0.5, 30),
        "numAttrProportionEqual": st.floats(0, 1),
        "numAttrProportionDifferent": st.floats(0.01, 1),
        "binaryEvaluation": st.booleans(),
        "discretizationSample": st.sampled_from([0, 1, 3, 50]),
        "binaryEvaluateNumericAttributes": st.booleans(),
        "minNodeWeightEst": st.sampled_from([0.5, 1, 2.5, 6]),
        "discretizationLookahead": st.integers(0, 4),
        # Few rows go, as R crashes on a lone row or an empty class.
        "attrEvaluationInstances": st.sampled_from([frame.height - 1, frame.height + 1]),
    }
    for name in k_option(estimator, None):
        equal = name == "k_nearest_equal"
        choices["kNearestEqual" if equal else "kNearestExpRank"] = st.integers(0, 20)
    if estimator in COST_ESTIMATORS:
        row = st.lists(st.floats(0.1, 10), min_size=n_classes, max_size=n_classes)
        choices["costMatrix"] = st.lists(row, min_size=n_classes, max_size=n_classes)
    if not estimator.startswith("RRelief"):
        unlabelled = draw(st.booleans())
        outcome = frame["outcome"].cast(pl.String)
        frame = frame.with_columns(outcome)
        if unlabelled:
            frame = pl.concat(
                [frame.tail(2).with_columns(outcome=None), frame], how="vertical_relaxed"
            )
    return frame, draw(st.fixed_dictionaries({}, optional=choices))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_attr_eval(estimator):
    r.require("CORElearn")

    @settings(max_examples=EXAMPLES)
    @given(calls(estimator), SEEDS)
    def agrees(call, seed):
        arguments = (call[0], "outcome", estimator, call[1], seed)
        check("attrEval", "CORElearn", compare(run(*arguments), run_in_r(*arguments)))

    agrees()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_permute_relief(estimator):
    r.require("AppliedPredictiveModeling")

    @settings(max_examples=EXAMPLES)
    @given(calls(estimator), SEEDS)
    def agrees(call, seed):
        arguments = (call[0], "outcome", estimator, call[1], seed, 5)
        gaps = compare(run(*arguments), run_in_r(*arguments))
        check("permuteRelief", "AppliedPredictiveModeling", gaps)

    agrees()
