"""Which score an outcome and a design get."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.design import Design
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.statistic import Statistic


def statistic_for(
    outcome: Outcome, design: Design, orders: NDArray[np.int32] | None = None
) -> "Statistic":
    """Under the labelings × rows of `orders`; by default, under the real one alone."""
    from polars_tsp.search.adjusted import Adjusted
    from polars_tsp.search.information import Information

    classes = (model := NullModel.of(outcome, design)).margin_classes
    orders = np.arange(len(classes), dtype=np.int32)[None] if orders is None else orders
    if outcome.is_adjusted(design):
        return Adjusted(model, classes, orders, np.arange(len(orders)))
    return Information(classes[orders])
