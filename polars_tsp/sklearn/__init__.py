"""scikit-learn estimators, so that pairs are chosen inside each fold of a cross-validation.

They take polars, pandas, Arrow, numpy and sparse input, and AnnData; NaN and null are missing.
If they were fitted on named columns, they find them by name.
"""

try:
    from sklearn.utils.validation import validate_data  # noqa: F401
except ImportError as error:
    raise ImportError(
        "polars_tsp.sklearn needs scikit-learn 1.6 or later. "
        "Install it with: pip install 'polars-tsp[sklearn]'"
    ) from error

from polars_tsp.sklearn.classifiers import KTSPClassifier, PanelClassifier
from polars_tsp.sklearn.pairs import TopScoringPairs
from polars_tsp.sklearn.regressors import PanelRegressor, PanelSurvival
from polars_tsp.sklearn.selectors import InformationSelector, ReliefSelector

__all__ = [
    "InformationSelector",
    "KTSPClassifier",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "ReliefSelector",
    "TopScoringPairs",
]
