"""Fitting and cross-validating a signature on a frame."""

from dataclasses import replace

from polars_tsp._parallel import Runner
from polars_tsp._rng import resolve_seed
from polars_tsp.pairs.choice import Pairs
from polars_tsp.signature.model import Signature
from polars_tsp.signature.studies import FOLDS, fit_study, validate_study
from polars_tsp.signature.training import Sizes
from polars_tsp.signature.validation import Validation
from polars_tsp.study.columns import Columns
from polars_tsp.study.frames import Frame
from polars_tsp.study.options import Depth, StudyOptions
from polars_tsp.study.prepare import prepare
from polars_tsp.study.target import Task


def fit(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    k: Sizes = None,
    pairs: Pairs | None = None,
    disjoint: bool = True,
    depth: Depth = "check",
    seed: int | None = None,
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Signature:
    """The k-TSP signature of `target`: the best of all pairs, by switchBox's score.

    Of more than two classes, each gets its own rules against the rest. The training samples say
    nothing of how well the signature predicts: for that, see `cross_validate`.

    Args:
        k: The number of rules, or several to choose from, such as `range(3, 10, 2)`. By default,
            2 to 10. There are fewer rules where fewer pairs qualify.
        pairs: The only pairs allowed, either way round: (a, b) tuples, or a frame with `a` and `b`.
        disjoint: Use each feature in one of a class's rules at most.
        seed: For `depth="thin"`. The other arguments are those of `screen`.

    >>> from polars_tsp.datasets import golub
    >>> fit(golub(), "class", k=1).in_words()
    ['If M27891_at > L47738_at, vote for AML; otherwise for ALL.']
    """
    runner, seed = Runner.of(threads, progress), resolve_seed(seed)
    options = StudyOptions(target, features, exclude=exclude, task=task, depth=depth, seed=seed)
    study = prepare(frame, options, permuted=False)
    signature = fit_study(study, options, k=k, pairs=pairs, disjoint=disjoint, runner=runner)
    if depth == "thin":
        return replace(signature, training=signature.training | {"seed": seed})
    return signature


def cross_validate(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    k: Sizes = None,
    pairs: Pairs | None = None,
    disjoint: bool = True,
    folds: int = FOLDS,
    repeats: int = 1,
    strata: str | None = None,
    depth: Depth = "check",
    seed: int | None = None,
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Validation:
    """How well `fit` classifies unseen samples. Each fold repeats the search and the choice of k.

    Args:
        folds: Each holds out an equal part of every class.
        repeats: How often the samples are dealt into folds afresh.
        strata: A column of batches, which are then held out whole.
        seed: By default a fresh one, which the result's `options` keeps. The other arguments are
            those of `fit`.

    >>> from polars_tsp.datasets import golub
    >>> cross_validate(golub(), "class", seed=1).chance
    0.5
    """
    runner, seed = Runner.of(threads, progress), resolve_seed(seed)
    options = StudyOptions(
        target, features, exclude=exclude, strata=strata, task=task, depth=depth, seed=seed
    )
    study = prepare(frame, options, permuted=False)
    return validate_study(
        study, options, k=k, pairs=pairs, disjoint=disjoint,
        folds=folds, repeats=repeats, seed=seed, runner=runner,
    )  # fmt: skip
