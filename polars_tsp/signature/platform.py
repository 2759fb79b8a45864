"""Fitting for the assay on which a signature will be used. Its labels are never read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, listing, must_be
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.anndata import is_anndata
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import find_candidates
from polars_tsp.data.options import ValueOptions
from polars_tsp.io import Layout, load
from polars_tsp.io.files import local_file, read_utf8
from polars_tsp.signature.scaling import sign_of_scaling
from polars_tsp.stats.arrays import Mask, Reals, finite
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.reading import Study
from polars_tsp.study.subsample import some_positions

Platform: TypeAlias = Source | Iterable[str] | FilePath

_STEADY_SHARE, _LEAST_GENES, _PANEL_GENES = 1 / 3, 10, 50
_SAME, _NEAR = 0.25, 1.0
"""In standard deviations of a gene's rank."""
_LEAST_SAMPLES = 5
_REVERSED = -0.5


def as_platform(name: str, given: Any) -> Any:
    """The check of the option: a table, gene names, or the path of either."""
    if isinstance(given, str | PathLike) or is_anndata(given):
        return given
    if isinstance(given, Dataset | pl.LazyFrame) or len(getattr(given, "shape", ())) == 2:
        return convert(given)
    if not isinstance(given, Iterable):
        raise must_be(name, "a table, gene names or a file", given)
    names = tuple(each for each in given if each is not None)
    if kinds := {type(each).__name__ for each in names if not isinstance(each, str)}:
        raise OptionError(
            f"{ref(name)} takes one table, one file, or gene names as text. This list holds "
            f"{listing(sorted(kinds))}."
        )
    return names


def read_platform(path: FilePath, layout: Layout, like: Dataset) -> Dataset | tuple[str, ...]:
    """A list of genes, or a table that is laid out as the training table, `like`, is."""
    with suppress(InputError, OSError, UnicodeError):  # The reader says what is amiss.
        lines = read_utf8(local_file(path), layout.encoding).decode().splitlines()
        lines = [line for line in lines if line.strip() and not line.startswith("#")]
        cells = re.split("[\t,;]", lines[0]) if len(lines) == 1 else lines
        lines = [cell.strip().strip('"') for cell in cells]
        if not any(re.search("[\0\t,;]|( .*){3}", line) for line in lines):
            return tuple(filter(None, lines))
    kept = ("features_in_rows", "measure", "missing", "missing_as_zero", "decimal", "encoding")
    layout = Layout(**{name: getattr(layout, name) for name in kept})
    # As with AnnData in memory, by the same layer and column of gene names, as far as it has them.
    parts = replace(layout, layer=like.layer, use_raw=like.use_raw or None), layout
    ways = [
        replace(each, gene_symbols=name) for name in (like.gene_symbols, None) for each in parts
    ]
    for way in ways[: ways.index(layout)]:
        with suppress(InputError, OptionError):
            return load(path, way).dataset
    return load(path, layout).dataset


def shared_genes(tables: Iterable[Iterable[str]], genes: Sequence[str]) -> list[str]:
    """Those of `genes` that each of the tables names, in any spelling."""
    for names in tables:
        genes = list(_matches(genes, names))
    return list(genes)


def for_platform(study: Study, platform: Any) -> Study:
    """With the genes that the platform has. Given its values, only the steadiest of those."""
    data = study.dataset
    if isinstance(platform, str | PathLike):
        platform = read_platform(platform, Layout(), data)
    if is_anndata(platform):
        platform = _read_like(data, platform)
    names = _measured(platform.X) if isinstance(platform, Dataset) else platform
    if len(found := _matches(data.names, names)) < 2 and isinstance(platform, Dataset):
        # A table with a row for each gene still tells their names. It may have no header.
        texts = (
            [each.name, *each.drop_nulls()] for each in platform.obs if each.dtype == pl.String
        )
        found, platform = max((_matches(data.names, t) for t in texts), key=len, default={}), None
    if len(found) < 2:
        raise InputError(
            f"The table's genes ({listing(data.names, most=3)}) and those of {ref('platform')} "
            f"({listing(names, most=3) or 'none'}) have fewer than two in common. Name them alike."
        )
    fact = f"The platform has {len(found):,} of the {len(data.names):,} genes"
    data = data.without({name: "not on the platform" for name in data.names if name not in found})
    notes = []
    has_values = isinstance(platform, Dataset) and platform.X.shape[0] >= _LEAST_SAMPLES
    if has_values and len(found) > _LEAST_GENES:
        other = replace(platform, X=platform.X.named(list(found.values())))
        if sign := _scaled_unlike(other, data):
            why = f"The platform's table was scaled gene by gene ({sign}), so only its names count."
            notes = [warning("signature.scaled_platform", why, "Give its unscaled values.")]
        else:
            unlike = compress(data.names, ~_steadiest(data.X, other.X))
            data = data.without(dict.fromkeys(unlike, "unlike on the platform"))
    steadiest = f"the {len(data.names):,} whose ranks are most alike there"
    fact += f", and only {steadiest if len(data.names) < len(found) else 'those'} were searched."
    note = Note("signature.platform", "info", fact)
    return replace(study, dataset=data, notes=(*study.notes, note, *notes))


def _read_like(data: Dataset, anndata: Any) -> Dataset:
    """By the same layer and column of gene names, as far as it has them."""
    layer = data.layer if data.layer in anndata.layers else None
    use_raw = data.use_raw and anndata.raw is not None
    has_symbols = data.gene_symbols in (anndata.raw if use_raw else anndata).var
    symbols = data.gene_symbols if has_symbols else None
    reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=symbols)
    return convert(anndata, reading, needed=data.names)


def _matches(genes: Sequence[str], names: Iterable[str]) -> dict[str, str]:
    found = find_candidates(genes, names, barcodes=False)
    return {gene: others[0] for gene, others in found.items() if len(others) == 1}


def _measured(X: FeatureMatrix) -> list[str]:
    """The columns that hold a number."""
    X = X.named([name for name, dtype in X.schema.items() if dtype.is_numeric()])
    if not X.names:
        return []
    filled = np.any([~np.isnan(block).all(axis=0) for block in X.blocks()], axis=0)
    return list(compress(X.names, filled))


def _scaled_unlike(other: Dataset, own: Dataset) -> str | None:
    """The sign that only the platform's values were scaled, which makes their ranks chance."""
    positions = some_positions(own.X)
    ours, theirs = (finite(each.X.columns(positions)) for each in (own, other))
    ranks = [np.nan_to_num(fractional_ranks(each), nan=0.5) for each in (ours, theirs)]
    here, there = (each.mean(axis=0) for each in ranks)
    agreement = 1.0  # Only genes that have a usual order can lose it.
    if here.std() > np.median(ranks[0].std(axis=0)):
        agreement = abs(float(np.cov(here, there)[0, 1])) / max(here.std() * there.std(), 1e-12)
    return None if sign_of_scaling(ours, 1.0, own) else sign_of_scaling(theirs, agreement, other)


def _steadiest(own: FeatureMatrix, other: FeatureMatrix) -> Mask:
    """The genes whose mean rank within a sample differs least between the two tables.

    The difference counts against a gene's spread, or else those that never vary would be chosen.
    Beside a third of the genes, any that hardly differ stay, and enough near ones to fill a panel.
    """
    (here, spreads), (there, _) = _rank_moments(own), _rank_moments(other)
    if np.cov(here, there)[0, 1] < _REVERSED * here.std() * there.std():  # As qPCR cycles are.
        there = 1 - there
    gaps = (np.abs(here - there) / np.maximum(spreads, 1 / len(here))).round(9)
    places = np.argsort(np.lexsort((np.array(own.names), gaps)))
    steadiest = places < max(_LEAST_GENES, round(_STEADY_SHARE * len(gaps)))
    return np.asarray(steadiest | (gaps <= np.where(places < _PANEL_GENES, _NEAR, _SAME)))


def _rank_moments(X: FeatureMatrix) -> tuple[Reals, Reals]:
    """The mean and standard deviation of each gene's rank within a sample."""
    counts, sums, squares = np.zeros((3, X.shape[1]))
    for ranks in map(fractional_ranks, X.blocks()):
        counts += np.count_nonzero(~np.isnan(ranks), axis=0)
        sums += np.nansum(ranks, axis=0)
        squares += np.nansum(ranks**2, axis=0)
    means, mean_squares = np.array([sums, squares]) / np.maximum(counts, 1)
    return means, np.sqrt(np.maximum(mean_squares - means**2, 0))
