"""Several files as one study, stacked on the genes that they share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, counted, listing, repeated
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import columns_of, require_table
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import match_names
from polars_tsp.data.vocabulary import are_clinical, names_a_person
from polars_tsp.io.agreement import require_one_coding, require_one_direction
from polars_tsp.io.files import local_file
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.table import as_text

COHORT = "cohort"
"""The column that names each sample's file."""


def read_all(
    paths: list[FilePath],
    layout: Layout,
    hints: Hints,
    read: Callable[[FilePath, Layout, Hints], Dataset],
) -> Dataset:
    sheets = layout.sheets
    if not paths or len(sheets) not in (0, 1, len(paths)):
        raise OptionError(
            f"There are {counted(len(paths), 'table')} and {counted(len(sheets), 'sample sheet')}. "
            f"Give at least one table, and as {ref('labels')} one sheet for all or one for each."
        )
    units: Sequence[Any] = layout.table_units or [layout.units] * len(paths)
    if len(units) != len(paths):
        raise OptionError(f"Give {ref('table_units')} one value for each table, in their order.")
    layouts = [replace(layout, units=each, table_units=None) for each in units]
    if len(paths) == 1:
        return read(paths[0], layouts[0], hints)
    strata = [name for name in layout.strata or () if name != COHORT]
    parts, lacking = {}, Counter[tuple[str, str]]()
    for number, (name, path) in enumerate(_named(paths).items()):
        sheet = sheets if len(sheets) == 1 else sheets[number : number + 1]
        own = replace(layouts[number], labels=sheet, strata=strata)
        parts[name] = read(path, own, replace(hints, lacking=lacking))
    notes = Notes()
    notes.all += [note for part in parts.values() for note in part.notes]
    for (option, name), count in lacking.items():
        if count == len(paths) and option != "labels" and (option, name) != ("exclude", COHORT):
            raise InputError(f"None of the tables has {name!r} (given as {ref(option)}).")
    least = len(paths) if len(sheets) == 1 else 1
    if unused := [
        name for (option, name), n in lacking.items() if option == "labels" and n >= least
    ]:
        fact = f"Left out {counted(len(unused), 'row')} of the sample sheets with no sample"
        notes.warn("unused_labels", f"{fact}: {listing(unused)}.")
    return _stacked(parts, layout, notes)


def _named(paths: list[FilePath]) -> dict[str, Path]:
    """Each file by its name without the ending, and with as many folders as tell it apart."""
    files = [local_file(path) for path in paths]
    if twice := repeated(str(file.resolve()) for file in files):
        raise InputError(f"{listing(twice)} is given twice. Name each table once.")
    whole = [file.absolute().parts for file in files]
    stems = [(*parts[:-1], Path(parts[-1].removesuffix(".gz")).stem) for parts in whole]
    stems = stems if len(set(stems)) == len(stems) else whole
    depth = 1
    while len({parts[-depth:] for parts in stems}) < len(stems):
        depth += 1
    return {"/".join(parts[-depth:]): file for parts, file in zip(stems, files, strict=True)}


def _stacked(parts: dict[str, Dataset], layout: Layout, notes: Notes) -> Dataset:
    roles = [name for _, name in layout.roles]
    genes = {cohort: _genes(part, roles) for cohort, part in parts.items()}
    spellings = _shared_genes(genes, notes)
    values = [p.X.named([*s.values()]) for p, s in zip(parts.values(), spellings, strict=True)]
    require_one_coding(parts, layout)
    if not layout.table_units and layout.units != "expression":
        require_one_direction(dict(zip(parts, values, strict=True)), layout.units == "ct")
    id = next((part.id for part in parts.values() if part.id is not None), None)
    described, others = [], []
    for cohort, part in parts.items():
        own, other = _describing(part, cohort, id, set(genes[cohort]))
        described.append(own)
        others.append(other)
    obs, annotations = _end_to_end(described), _end_to_end(others)
    for name in layout.covariates or ():
        if lacking := [c for c, own in zip(parts, described, strict=True) if name not in own]:
            notes.warn("no_covariate", f"There is no {name!r} in {listing(lacking)}.")
    if id is not None and (twice := repeated(obs.get_column(id).drop_nulls())):
        notes.warn(
            "restarting_ids",
            f"Several tables have the ids {listing(twice, most=3)}. They are taken as different "
            "samples, and the ids of samples and patients now start with their cohort.",
        )
        obs, annotations = (_apart(table, {id, layout.groups}) for table in (obs, annotations))
    if COHORT in (layout.exclude or ()):
        obs, annotations = obs.drop(COHORT), annotations.drop(COHORT)
    X = _values(values)
    taken = {*obs.columns, *X.names}
    annotations = columns_of(annotations, (n for n in annotations.columns if n not in taken))
    sizes = ", ".join(f"{name} ({part.X.shape[0]:,})" for name, part in parts.items())
    notes.add("stacked", f"Stacked the samples of {sizes} on {counted(len(X.names), 'gene')}.")
    data = Dataset.of(obs.hstack(X.series())) if X.is_frame else Dataset(obs, X)
    first = next(iter(parts.values()))
    if len(set(layout.table_units or ())) > 1:
        first = replace(first, units="expression")
    return replace(
        first, obs=data.obs, X=data.X, id=id, annotations=annotations, notes=tuple(notes.all)
    )


def _genes(part: Dataset, roles: list[str]) -> list[str]:
    """The age, say, is no gene, and stays though another file lacks it."""
    kinds = zip(part.X.schema.items(), are_clinical(part.names), strict=True)
    return [
        name
        for (name, dtype), is_clinical in kinds
        if not part.is_whole_frame or (dtype.is_numeric() and not is_clinical and name not in roles)
    ]


def _shared_genes(genes: dict[str, list[str]], notes: Notes) -> list[dict[str, str]]:
    """For each file, from the first file's name of a shared gene to its own."""
    shared, spellings = next(iter(genes.values())), []
    for cohort, own in genes.items():
        matches = match_names(shared, own)
        if not matches.found:
            raise InputError(
                f"{cohort} ({listing(own, most=3)}) shares no gene with the tables before it "
                f"({listing(shared, most=3)}). Name the genes alike, or by {ref('gene_map')}."
            )
        if sentence := matches.sentence(f"genes of {cohort} and the first table"):
            notes.warn("respelt", sentence)
        shared = list(matches.found)
        spellings.append(matches.found)
    if any(len(own) > len(shared) for own in genes.values()):
        lost = "; ".join(
            f"{cohort} lost {len(own) - len(shared):,} of {len(own):,}"
            for cohort, own in genes.items()
        )
        notes.warn("unshared", f"Kept the {counted(len(shared), 'gene')} of all tables: {lost}.")
    return [{name: spelling[name] for name in shared} for spelling in spellings]


def _describing(
    part: Dataset, cohort: str, id: str | None, genes: set[str]
) -> tuple[dict[str, pl.Series], dict[str, pl.Series]]:
    """A file's columns that the stack shows, and those that it keeps as annotations."""
    shown, others = {}, dict(part.annotations.to_dict())
    for name in part.obs.columns:
        if name not in genes or not part.is_whole_frame:
            shown[id if id and name == part.id else name] = part.obs.get_column(name)
    label = pl.repeat(cohort, part.X.shape[0], eager=True)
    own = shown.pop(COHORT, others.pop(COHORT, None))
    if own is not None and own.n_unique() > 1:  # The file holds several cohorts itself.
        label = label + ":" + as_text(own)
    label = label.cast(pl.Categorical)
    ids = {id: shown.pop(id)} if id in shown else {}
    return {**ids, COHORT: label, **shown}, {**others, COHORT: label}


def _end_to_end(tables: list[dict[str, pl.Series]]) -> pl.DataFrame:
    """The columns that any table has, as numbers if all have numbers, and else as text."""
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        pieces = [
            table[name].alias("") if name in table else table[COHORT].clear(len(table[COHORT]))
            for table in tables
        ]
        kinds = {piece.dtype for piece in pieces if piece.count()}
        if all(kind.is_numeric() or kind == pl.Boolean for kind in kinds):
            kind = kinds.pop() if len(kinds) == 1 else pl.Float64()
        else:
            pieces = [as_text(piece).replace("", None) for piece in pieces]
            kind = pl.Categorical() if pl.Categorical in list(kinds) else pl.String()
        filled = (p if p.count() else pl.Series([None] * len(p)) for p in pieces)
        columns[name] = pl.concat([piece.alias("").cast(kind) for piece in filled])
    return pl.DataFrame(columns)


def _apart(table: pl.DataFrame, ids: set[str | None]) -> pl.DataFrame:
    """With the cohort before the ids of samples and patients."""
    cohorts = table.get_column(COHORT).cast(pl.String)
    for position, column in enumerate(table.get_columns()):
        if column.name in ids or names_a_person(column.name):
            text = cohorts + ":" + as_text(column.alias("")).replace("", None)
            kind = pl.String if column.dtype == pl.String else pl.Categorical
            table.replace_column(position, text.cast(kind).alias(column.name))
    return table


def _values(parts: list[FeatureMatrix]) -> FeatureMatrix:
    names = parts[0].names
    if not any(part.is_frame or isinstance(part.values, np.ndarray) for part in parts):
        from scipy.sparse import vstack

        return FeatureMatrix.of(vstack([part.values[:] for part in parts]), names)
    require_table(24, sum(part.shape[0] for part in parts), len(names))
    stacked = FeatureMatrix(names, np.vstack([part.dense() for part in parts]))
    return replace(stacked, values=stacked.table()) if parts[0].is_frame else stacked
