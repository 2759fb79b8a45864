"""Validation tables, from their files."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from polars_tsp._core.errors import InputError, OptionError, TspWarning, ref, warn
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.options import EventColumns, ValueOptions
from polars_tsp.data.remembered import DESIGN_OPTIONS
from polars_tsp.io import Layout, Loaded, load
from polars_tsp.io.reading import Paths
from polars_tsp.pipeline.messages import remember
from polars_tsp.pipeline.values import file_names
from polars_tsp.signature import Signature, Validation
from polars_tsp.signature.validation.cohort import Cohort
from polars_tsp.signature.validation.external import as_in_training, validate_on
from polars_tsp.signature.validation.options import CohortOptions, FigureOptions
from polars_tsp.study.feature_filter import drop_constant_columns
from polars_tsp.study.reading import Study

_OPTIONAL = (*DESIGN_OPTIONS, "exclude")
_TELLING_GENES = 20  # Enough to show which column of an AnnData object names the genes.


def validate_file(
    signature: Signature, paths: Paths, layout: Layout, options: CohortOptions
) -> Validation:
    """One file, or several as one study."""
    return validate_cohort(signature, paths, layout, options)[0]


def validate_cohort(
    signature: Signature,
    paths: Paths,
    layout: Layout,
    options: CohortOptions,
    training: Dataset | None = None,
) -> tuple[Validation, Cohort]:
    options = as_in_training(signature, options)
    layout = replace(layout, target=options.target, **options.part(EventColumns).as_dict())
    loaded = load_cohort(paths, layout, ["covariates"], signature.genes, signature.trained)
    remember(loaded.notes)
    with named_in_messages(paths):
        new = signature.read(loaded.dataset, layout.part(ValueOptions))
        return validate_on(signature, new, options, training)


@dataclass(frozen=True)
class ValidationTable:
    """One of a run's. It is read like the training table, with as much of its design as it has."""

    path: str
    layout: Layout
    options: CohortOptions
    genes: list[str]
    """Those whose values vary in it."""

    @classmethod
    def checked(cls, path: str, layout: Layout, figures: FigureOptions, study: Study) -> Self:
        """Its faults come to light here, before anything is fitted."""
        some = study.dataset.names[:: len(study.dataset.names) // _TELLING_GENES + 1]
        with quietly():
            try:
                loaded = load_cohort(path, layout, _OPTIONAL, some, None)
            except InputError:  # A fault in one gene need only keep that gene out.
                loaded = load_cohort(path, layout, _OPTIONAL, (), None)
        for option in ("strata", "groups"):
            if (given := getattr(layout, option)) != getattr(loaded.layout, option):
                warn(f"{Path(path).name} lacks {ref(option)} {given!r}, and is judged without.")
        layout = replace(loaded.layout, covariates=layout.covariates)
        options = layout.part(CohortOptions, **figures.as_dict())
        with quietly(), named_in_messages(path):
            data = loaded.dataset
            numeric = [name for name, dtype in data.X.schema.items() if dtype.is_numeric()]
            varied = drop_constant_columns(replace(data, X=data.X.named(numeric).numeric()))
            Cohort.read(
                data, varied.X, study.outcome.task, study.outcome.compact().classes, options
            )
        return cls(path, layout, options, varied.names)


def load_cohort(
    paths: Paths,
    layout: Layout,
    optional: Sequence[str],
    genes: Collection[str],
    trained: ValueOptions | None,
) -> Loaded:
    """The table may lack columns of the `optional` options. Its layout names those that it has."""
    try:
        return load(paths, layout, needed=genes, trained=trained)
    except (InputError, OptionError):
        if not any(getattr(layout, option) for option in optional):
            raise
    kept: dict[str, Any] = dict.fromkeys(optional)
    with quietly():
        data = load(paths, replace(layout, **kept), needed=genes, trained=trained).dataset
    columns = {*data.obs.columns, *data.annotations.columns, *data.names}
    columns.update(data.obs.get_column(data.id) if data.id else ())  # Samples may be excluded too.
    for option in optional:
        if isinstance(given := getattr(layout, option), str):
            kept[option] = given if given in columns else None
        else:
            kept[option] = [name for name in given or () if name in columns] or None
    return load(paths, replace(layout, **kept), needed=genes, trained=trained)


@contextmanager
def named_in_messages(paths: Paths) -> Iterator[None]:
    names = file_names([str(p) for p in (paths if isinstance(paths, list | tuple) else [paths])])
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    except InputError as error:
        raise InputError(f"In {names}: {error.template}") from None
    finally:
        for each in caught:
            if isinstance(each.message, TspWarning):
                warn(f"In {names}: {each.message.template}")
            else:
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def quietly() -> AbstractContextManager[Any]:
    """For a first look at a table, whose warnings come when it is read again."""
    return warnings.catch_warnings(action="ignore", category=TspWarning)
