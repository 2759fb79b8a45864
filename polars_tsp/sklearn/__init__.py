"""scikit-learn estimators, so that pairs are chosen inside each fold of a cross-validation.

They take polars, pandas and numpy input that is all numbers; NaN and null are missing. If they
were fitted on named columns, they find them by name.
"""

try:
    from sklearn.utils.validation import validate_data  # noqa: F401
except ImportError as error:
    raise ImportError(
        "polars_tsp.sklearn needs scikit-learn 1.6 or later. "
        "Install it with: pip install 'polars-tsp[sklearn]'"
    ) from error

from polars_tsp.sklearn.classifiers import KTSPClassifier
from polars_tsp.sklearn.pairs import TopScoringPairs

__all__ = ["KTSPClassifier", "TopScoringPairs"]
