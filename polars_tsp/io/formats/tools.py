"""Tables that a program's whole header identifies, with the columns that it writes."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import ref
from polars_tsp.data.names import find_name, folded
from polars_tsp.io.formats.base import File
from polars_tsp.io.formats.gct import is_gct, read_gct
from polars_tsp.io.layout import Layout, Notes
from polars_tsp.io.parse.cleanup import without_blank_rows, without_nameless, without_remarks
from polars_tsp.io.parse.measures import one_measure
from polars_tsp.io.parse.rows import Header
from polars_tsp.io.parse.table import ParsedFile, Table, unknown_name


@dataclass(frozen=True)
class Tool:
    name: str
    header: str
    """The columns that identify it, with the one that names the rows first."""
    value: str | None = None
    """In a file of one sample, the column to read. Otherwise, all further columns hold values."""
    features_in_rows: bool = True


_TOOLS = (
    Tool("featureCounts", "Geneid Chr Start End Strand Length"),
    Tool("STAR", "gene_id unstranded stranded_first stranded_second", "unstranded"),
    Tool("kallisto", "target_id length eff_length est_counts tpm", "est_counts"),
    Tool("salmon", "Name Length EffectiveLength TPM NumReads", "NumReads"),
    Tool("RSEM", "transcript_id gene_id effective_length expected_count", "expected_count"),
    Tool("RSEM", "gene_id effective_length expected_count", "expected_count"),
    Tool("StringTie", "GeneID Reference Strand Coverage FPKM TPM", "TPM"),
    Tool("Cufflinks", "tracking_id locus FPKM FPKM_conf_lo FPKM_conf_hi", "FPKM"),
    Tool("GDC", "miRNA_ID read_count reads_per_million_miRNA_mapped", "read_count"),
    Tool("Bracken", "name taxonomy_id kraken_assigned_reads new_est_reads", "new_est_reads"),
    Tool("MetaPhlAn", "clade_name NCBI_tax_id relative_abundance", "relative_abundance"),
    Tool("MetaPhlAn", "clade_name NCBI_tax_id"),
    Tool("mothur", "Group label numOtus", features_in_rows=False),
)
_NAMELESS_FILES = ("abundance", "quant")
_PROTEINS = ("proteinids", "majorityproteinids", "pgproteingroups", "pgproteinaccessions")
_QUANTIFIES_PROTEINS = re.compile(r"(.* )?[Ii]ntensity .+|iBAQ .+|.+\.PG\.\w+").fullmatch
_DECOY_COLUMNS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def from_grid(table: Table, header: Header, file: File) -> ParsedFile:
    """The cells of a text file or a sheet, which may be a GCT file's."""
    table = without_blank_rows(table, file.notes)
    return read_gct(table, header, file.layout.id) if is_gct(header) else cleaned(table, file)


def cleaned(table: Table, file: File, key: str | None = None) -> ParsedFile:
    """The table without what is no data, and as its program means it if a known one wrote it."""
    layout, notes = file.layout, file.notes
    table = without_remarks(without_nameless(table, notes), file.hints, notes)
    header = [folded(name) for name in table.names[:40]]
    for tool in _TOOLS:
        if not set(own := [folded(name) for name in tool.header.split()]) <= set(header):
            continue
        notes.add("tool", f"Read {table.source} as a table of {tool.name}.")
        at = find_name(table.names, layout.id) or header.index(own[0])
        if tool.value is not None:
            if 3 * table.text(header.index(own[0])).n_unique() <= 2 * table.height:
                return ParsedFile(table, features_in_rows=False)  # Several samples, end to end.
            return _one_sample(table, at, header.index(folded(tool.value)), file)
        # Further columns of text, such as a gene's name, are found as in any table.
        rest = [
            p
            for p, name in enumerate(table.names)
            if p >= 40 or header[p] not in own or file.hints.names(name)
        ]
        table = table.select([at, *(p for p in rest if p != at)])
        return ParsedFile(table, table.names[0], tool.features_in_rows)
    keys = [header.index(name) for name in _PROTEINS if name in header]
    if keys and any(map(_QUANTIFIES_PROTEINS, table.names)):
        return _proteins(table, keys[0], layout, notes)
    return ParsedFile(table, key)


def _one_sample(table: Table, key: int, usual: int, file: File) -> ParsedFile:
    path, layout, notes = file.path, file.layout, file.notes
    if layout.measure is None:
        notes.warn(
            "one_sample",
            f"Read {table.source} as one sample, from its {table.names[usual]!r}.",
            f"{ref('measure')} picks another column.",
        )
    if (value := find_name(table.names, layout.measure or table.names[usual])) is None:
        raise unknown_name(table.source, layout.measure or "", "measure", table.names)
    stem = Path(path.name.removesuffix(".gz")).stem
    sample = path.absolute().parent.name if stem.split(".")[0] in _NAMELESS_FILES else stem
    names = [table.names[key], sample or stem]
    return ParsedFile(
        replace(table.select([key, value]), names=names), names[0], True, measured=True
    )


def _proteins(table: Table, key: int, layout: Layout, notes: Notes) -> ParsedFile:
    """MaxQuant's and Spectronaut's protein groups."""
    unwanted = table.text(key).str.contains("^(REV|CON)__")
    for name in set(_DECOY_COLUMNS).intersection(table.names):
        unwanted |= table.text_of(name) == "+"
    table = one_measure(
        table, find_name(table.names, layout.id) or key, layout.measure, notes, declared=True
    )
    if unwanted.any():
        notes.warn(
            "decoys",
            f"Left out {counted(int(unwanted.sum()), 'row')} that {table.source} marks as decoys, "
            "contaminants or only identified by site.",
        )
    table = table.take(np.flatnonzero(~unwanted.to_numpy()))
    return ParsedFile(table, table.names[0], features_in_rows=True, measured=True)
