"""Which score an outcome and a design get."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.design import Design
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.statistic import Statistic


def is_adjusted(outcome: Outcome, design: Design) -> bool:
    """Whether pairs get the adjusted score, rather than the exact information."""
    return not outcome.classes or not design.is_plain


def margin_classes(outcome: Outcome, design: Design) -> NDArray[np.int16]:
    """Each row's class or bin. A censored time has none, so its residual's sign stands in."""
    if outcome.events is None:
        return outcome.categories()[0]
    high = outcome.high_rows(NullModel.of(outcome, design).fit[0])
    return np.unique(high, return_inverse=True)[1].astype(np.int16)


def statistic_for(
    outcome: Outcome, design: Design, orders: NDArray[np.int32] | None = None
) -> "Statistic":
    """Under the labelings × rows of `orders`; by default, under the real one alone."""
    from polars_tsp.search.adjusted import Adjusted
    from polars_tsp.search.information import Information

    classes = margin_classes(outcome, design)
    orders = np.arange(len(classes), dtype=np.int32)[None] if orders is None else orders
    if is_adjusted(outcome, design):
        return Adjusted(NullModel.of(outcome, design), classes, orders, np.arange(len(orders)))
    return Information(classes[orders])
