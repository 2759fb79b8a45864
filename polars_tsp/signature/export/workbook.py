"""A signature as a workbook, whose formulas predict the samples that are typed into it."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from polars_tsp._core.atomic import staged
from polars_tsp._core.checks import FilePath
from polars_tsp._core.errors import InputError, LimitError
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.export.table import formula_table
from polars_tsp.signature.predictions import ROUNDING
from polars_tsp.stats.arrays import Reals

_BLANK_SAMPLES, _MOST_SAMPLES, _MOST_FORMULAS = 24, 10_000, 1_000_000
_IS_CT = "About!$B$1"
_HELP = (
    "Type or paste each sample's values into a column of the sheet Samples, in the order of its "
    "genes. Leave a missing value empty.",
    "The sheet Results then has a row for each sample. A sample with under half of the genes, or "
    "with all genes equal, gets no prediction.",
    "The sheet Signature has the weights, and the sheet Working has each step.",
)


class Samples(NamedTuple):
    names: list[str]
    """Empty if they have none."""
    values: Reals
    """Rows × genes. Higher means more."""


class _Live(str):
    """A formula of ours. Any other text is written as text, whatever it starts with."""


def write_workbook(formula: Formula, path: FilePath, samples: Samples | None) -> None:
    try:
        from xlsxwriter import Workbook
    except ModuleNotFoundError:
        raise InputError(
            "A workbook needs the excel extra: pip install 'polars-tsp[excel]'."
        ) from None
    names, values = samples or ([], np.full((_BLANK_SAMPLES, len(formula.genes)), np.nan))
    if len(values) > _MOST_SAMPLES or len(values) * len(formula.weights) > _MOST_FORMULAS:
        raise LimitError(
            f"A workbook takes up to {_MOST_SAMPLES:,} samples and {_MOST_FORMULAS:,} formulas. "
            "Give fewer samples, or export to R."
        )
    names = names or [f"sample {number}" for number in range(1, len(values) + 1)]
    values = np.clip(-values if formula.is_ct else values, -1e300, 1e300)  # Cells have no infinity.
    table = formula_table(formula)
    sheets = [_Working(formula, table.columns, at) for at in range(len(values))]
    contents: dict[str, Iterable[Iterable[Any]]] = {
        "Signature": [table.columns, *table.rows()],
        "Samples": zip(["gene", *formula.genes], *map(_named, names, values), strict=True),
        "Results": [list(sheets[0].results), *(each.results.values() for each in sheets)],
        "Working": zip(sheets[0].labels, *(each.cells for each in sheets), strict=True),
        "About": [
            [
                "Higher values mean less, as with qPCR cycles (1 for yes, 0 for no)",
                int(formula.is_ct),
            ],
            *([line] for line in ("", *formula.description, *_HELP)),
        ],
    }
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, rows in contents.items():
            sheet = book.add_worksheet(name)
            sheet.set_row(0, None, bold)
            sheet.set_column(0, 0, 65 if name == "About" else 24)
            sheet.set_column(1, max(len(values), table.width), 16)
            sheet.freeze_panes(1, 1)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    _write(sheet, row, column, cell)
    with staged(path) as draft:
        draft.write_bytes(file.getvalue())


def _named(name: str, values: Reals) -> list[Any]:
    return [name, *values.tolist()]


def _write(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, _Live):
        # Without a stored result, every spreadsheet calculates it on opening.
        sheet.write_formula(row, column, f"={cell}", None, "")
    elif isinstance(cell, str):
        sheet.write_string(row, column, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif not np.isnan(cell):
        sheet.write_number(row, column, cell)


class _Working:
    """One sample's column of the sheet Working, and its row of Results."""

    def __init__(self, formula: Formula, table_columns: list[str], sample: int) -> None:
        from xlsxwriter.utility import xl_col_to_name

        self._formula, self._column = formula, xl_col_to_name(sample + 1)
        self._table = {name: xl_col_to_name(at) for at, name in enumerate(table_columns)}
        self.labels: list[str] = []
        self.cells: list[object] = []
        name = self._add("sample", _Live(f'Samples!{self._column}1&""'))
        values = f"Samples!{self._column}2:{self._column}{len(formula.genes) + 1}"
        count = self._add("genes with a value", _Live(f"COUNT({values})"))
        usable = f"2*{count}>={len(formula.genes)},MIN({values})<MAX({values})"
        if formula.centres is None:
            terms = self._add_all("pair", [f"{a} > {b}" for a, b in formula.pairs], self._pairs())
        else:
            terms = self._add_all("rank", formula.genes, self._ranks(values, count))
        if formula.needs_a_pair:
            complete = (f"--(COUNT({a},{b})=2)" for a, b in self._pair_cells())
            whole = self._add_all("has both", [f"{a} > {b}" for a, b in formula.pairs], complete)
            usable += f",SUM({_span(whole)})>0"
        usable = self._add("gets a prediction", _Live(f"AND({usable})"))
        found = {key: f'IF({usable},{cell},"")' for key, cell in self._decide(_span(terms)).items()}
        self.results = {
            key: _Live(cell) for key, cell in {"sample": name, **found, "n_genes": count}.items()
        }

    def _ranks(self, values: str, count: str) -> Iterator[str]:
        genes = self._formula.genes
        for row in range(2, len(genes) + 2):
            value, centre = f"Samples!{self._column}{row}", self._stored("centre", row)
            rank = f"(_xlfn.RANK.AVG({value},{values},1-{_IS_CT})-0.5)/{count}"
            yield f"IF(ISNUMBER({value}),({rank}-{centre})*{len(genes)}/{count},0)"

    def _pairs(self) -> Iterator[str]:
        for row, (a, b) in enumerate(self._pair_cells(), start=2):
            equal, less, missing = (
                self._stored(f"if_{x}", row) for x in ("equal", "less", "missing")
            )
            above = f"IF({_IS_CT}=1,{a}<{b},{a}>{b})"
            yield f"IF(COUNT({a},{b})<2,{missing},IF({a}={b},{equal},IF({above},1,{less})))"

    def _pair_cells(self) -> Iterator[tuple[str, str]]:
        for a, b in self._formula.positions:
            yield f"Samples!{self._column}{a + 2}", f"Samples!{self._column}{b + 2}"

    def _decide(self, terms: str) -> dict[str, str]:
        """The results of a sample that gets a prediction, by their names."""
        formula = self._formula
        weights = list(map(self._stored_column, formula.named("weight")))
        if formula.decision == "vote":
            scores, keys = self._vote(terms, weights)
        else:
            starts = [self._stored(name, 2) for name in formula.named("intercept")]
            keys = self._by_class(
                "sum", lambda at: f"{starts[at]}+SUMPRODUCT({terms},{weights[at]})"
            )
            scores = [f"1/SUMPRODUCT(EXP({_span(keys)}-{key}))" for key in keys]
        if formula.decision == "identity":
            if formula.cutoff is None:
                return {"prediction": keys[0]}
            group = f'IF({keys[0]}>{self._stored("cutoff", 2)},"high","low")'
            return {"prediction": keys[0], "risk_group": group}
        highest = f"MAX({_span(keys)})-{ROUNDING:.9f}"
        wins = self._by_class(
            "wins", lambda at: f"--AND(ISNUMBER({keys[at]}),{keys[at]}>={highest})"
        )
        labels = [self._add("class", label) for label in formula.classes]
        winner = f'IF(SUM({_span(wins)})=1,INDEX({_span(labels)},MATCH(1,{_span(wins)},0)),"")'
        return {"prediction": winner} | dict(
            zip(formula.named(formula.score_name), scores, strict=True)
        )

    def _vote(self, ballots: str, weights: list[str]) -> tuple[list[str], list[str]]:
        """Each class's share and, if that is the highest, what settles a tie."""
        voted = self._by_class("votes", lambda at: f"SUMPRODUCT(ABS({ballots}),ABS({weights[at]}))")
        shares = self._by_class(
            "share",
            lambda at: (
                f'IF({voted[at]}=0,"",0.5+SUMPRODUCT({ballots},{weights[at]})/2/{voted[at]})'
            ),
        )
        highest, starts = f"MAX({_span(shares)})", self._formula.tie_starts
        heard = f"OR({highest}>0,MIN({_span(voted)})>0)"
        keys = self._by_class(
            "tie-break",
            lambda at: (
                f"IF(AND({heard},{voted[at]}>0,{shares[at]}>={highest}-{ROUNDING:.9f}),{starts[at]:z}"
                f'+SUMPRODUCT({ballots},{weights[at]},{self._stored_column("score")}),"")'
            ),
        )
        return shares, keys

    def _add(self, label: str, cell: object) -> str:
        """Append a row, and give its address."""
        self.labels.append(label)
        self.cells.append(cell)
        return f"Working!{self._column}{len(self.cells)}"

    def _add_all(self, what: str, names: Iterable[object], formulas: Iterable[str]) -> list[str]:
        rows = zip(names, formulas, strict=True)
        return [self._add(f"{what}: {name}", _Live(formula)) for name, formula in rows]

    def _by_class(self, what: str, formula_of: Callable[[int], str]) -> list[str]:
        names = self._formula.classes or ["prediction"]
        return self._add_all(what, names, map(formula_of, range(len(names))))

    def _stored(self, column: str, row: int) -> str:
        return f"Signature!${self._table[column]}${row}"

    def _stored_column(self, column: str) -> str:
        return _span([self._stored(column, row) for row in (2, len(self._formula.weights) + 1)])


def _span(cells: list[str]) -> str:
    return f"{cells[0]}:{cells[-1].partition('!')[2]}"
