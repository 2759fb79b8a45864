"""The stages of a screen, in one call."""

from polars_tsp._options import takes
from polars_tsp.screening.conclusion import conclude
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.stages import prepare_screen, search_shard
from polars_tsp.study.frames import Frame


@takes(ScreenOptions)
def screen(frame: Frame, options: ScreenOptions) -> ScreenResult:
    """Find the `k` best pairs, score them with Relief, and tell which of them beat chance.

    The whole search is repeated for each permutation of the target, so the p-values allow for
    having chosen among all pairs. A pair holds up when its `mi_p_adjusted` is at most 0.05.

    >>> from polars_tsp.datasets import golub
    >>> result = screen(golub()[:, :302], "class", k=5, nperm=99, seed=1)
    >>> result.summary.select("a", "b", "favours", "mi_p_adjusted").row(0)
    ('D80008_at', 'D14874_at', 'ALL', 0.01)
    """
    ranked = prepare_screen(frame, options)
    return conclude(ranked, options, search_shard(ranked, options))
