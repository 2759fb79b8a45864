"""Which of a signature's pairs replicate in a new cohort."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polars_tsp.signature.rule import Rule
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.ranks import share_of
from polars_tsp.study.null_model import NullModel

_FALSE_DISCOVERIES = 0.05


def replicate(
    rules: Sequence[Rule], signs: Reals, models: Sequence[NullModel]
) -> list[dict[str, Any]]:
    """For rows × rules of sign(a − b), each with the null model of what it favours."""
    from scipy.stats import false_discovery_control

    rows = [_test(*each) for each in zip(rules, signs.T, models, strict=True)]
    tested = [row for row in rows if row["p_value"] is not None]
    adjusted = false_discovery_control([row["p_value"] for row in tested]) if tested else []
    for row, p in zip(tested, map(float, adjusted), strict=True):
        row |= {"p_adjusted": p, "replicates": p <= _FALSE_DISCOVERIES}
    return rows


def _test(rule: Rule, signs: Reals, model: NullModel) -> dict[str, Any]:
    """A one-sided score test. For classes, it is Mantel and Haenszel's."""
    from scipy.special import ndtr

    favoured, projection = model.outcome.high_rows(model.fit[0]), model.projection
    shares = share_of(signs > 0, signs, np.c_[favoured, ~favoured])
    freedom = model.units.max() - projection.strata.max() - len(projection.basis)
    trend = model.trends(signs[:, None])[0] * (-1 if rule.score < 0 else 1)
    figures = {
        "share_favoured": shares[0],
        "share_others": shares[1],
        "share_tied": share_of(signs == 0, signs, np.ones(len(signs), np.bool_)),
        "p_value": np.nan if np.isnan(shares).any() else ndtr(-trend * max(freedom, 0) ** 0.5),
    }
    return dict(zip(("a", "b", "favours"), rule, strict=False)) | {
        "n_used": int(np.count_nonzero(~np.isnan(signs))),
        **{name: None if np.isnan(value) else float(value) for name, value in figures.items()},
        "p_adjusted": None,
        "replicates": False,
    }
