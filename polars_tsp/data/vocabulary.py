"""What a column's name suggests about its role."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.names import folded

SAMPLE_NAMES = ("sampleid", "sample", "samplename", "id", "samples")
"""The usual names of the column of sample ids, folded, the likeliest first."""
SAMPLE_NAME = r"(?i:[\s#]*sample[\s_.-]*(name|s|id)\s*)"
NO_NAME = r"Unnamed: \d+|\.\.\.\d+|__index_level_\d+__"
"""What R and pandas call a column that has no name."""

_PERSON = "patient|subject|participant|individual|donor|case|mouse|rat|animal"
_NUMBER = r"[ _.-]?(id|identifier|no|nr|num|number|barcode|#)"
_PERSON_NAME = re.compile(rf"(.*[ _.])?({_PERSON}){_NUMBER}\.?|(?!case$)({_PERSON})", re.IGNORECASE)
_KIND_NAME = re.compile(
    r".*(type|cluster|leiden|louvain|lineage|diagnos|disease|tissue|histolog|cohort|series|study$)"
)
ID_NAME = (
    rf"(?i:({_PERSON}|sample|specimen)({_NUMBER})?\.?|(.*[ _.])?(id|no\.)"
    rf"|index|row([ _.]?(nr|no))?)|No|Nr\.?|#|{NO_NAME}"
)
"""The names under which whole numbers are ids."""
_ID_NAME = re.compile(ID_NAME)
names_a_place = re.compile(rf"|(?i:well|pos(ition)?|plate|order)|{ID_NAME}").fullmatch

_ENDS_LIKE_KEY = re.compile(r"(?i:\D*[\W_](ids?|names?|symbols?))|\D*[a-z](I[Dd]s?|Name|Symbol)")
# These three are matched against folded names.
_NAMES_FEATURES = re.compile(
    r"(ensembl|entrez|ncbi|hgnc)?(gene|probe(set)?|feature|otu|asv|tax(on)?|protein|transcript"
    r"|mirna|metabolite|compound|target|detector|assay)?(id|name|symbol)?s?|idref|accession"
)
FEATURE_ANNOTATION = re.compile(
    r"chr|chrom|chromosome(name)?|strand|description|\D*(length|biotype)|genetype|score|gweight"
    r"|(gene|tx|transcript|chrom)(start|end|stop)\D*|(start|end)position|gccontent|mol\D*weight\D*"
    r"|basemean|log2?(fc|foldchange)|lfcse|aveexpr|padj|fdr|(adj)?[pq]val(ue)?"
    r"|(row)?(m/z|retentiontime)"
)
LOCUS_ANNOTATION = re.compile(r"start|end|stop|width|gc")

_ENDPOINTS = "os|pfs|pfi|dfs|dfi|dss|rfs|efs|dmfs|mfs"
_TIME_NAME = re.compile(
    r"(?!.*\b(age|birth)\b)"
    rf".*(time|surviv|follow ?up|\b(days?|weeks?|months?|years?|{_ENDPOINTS})\b)"
)
_EVENT_NAME = re.compile(
    rf".*(event|censor|cens\b|dead|death|died|deceased|vital|fustat|relaps|recur|metasta|progress"
    rf"|surviv|\b({_ENDPOINTS})\b)|status$"
)

# A name is clinical when it has one of these words, and otherwise only qualifiers.
# Thus `os_months` is, and the genes OS9 and EFS and `stage_V_sporulation_protein` are not.
_WORDS = (
    "age|sex|gender|race|ethnicity|bmi|weight|height|smoking|smoker|pack|grade|stage|gleason|ecog|"
    "purity|batch|plate|lane|cohort|cluster|replicate|rin|pmi|dose|treatment|response|label|"
    "class|group|outcome|index|idx|id|size|libsize|depth|reads|ncount|nfeature|counts|"
    "futime|fustat|survtime|ostime|follow|followup|time|days?|weeks?|months?|years?|survival|surv|status|event|"
    "censor|censored|dead|death|relapse|recurrence|metastasis|progression|"
    "os|pfs|pfi|dfs|dfi|dss|rfs|dmfs"
)
_QUALIFIERS = (
    "at|to|of|in|is|up|last|first|initial|overall|free|disease|specific|distant|vital|diagnosis|"
    "dx|birth|surgery|onset|tumou?r|clinical|pathologic|pathological|histologic|histological|ajcc|"
    "patient|donor|sample|row|number|num|no|score|code|total|mapped|lib|library|sequencing|rna|"
    "seurat|yrs?|mos?|kg|cm|mm|mg|[tnme]|run|fu|efs|er|pr|her2|lymph|nodes?|menopausal"
)
_WORD, _ANY = f"(?:{_WORDS})", f"(?:{_WORDS}|{_QUALIFIERS})"
_CLINICAL = rf"^(?:{_ANY} )*{_WORD}(?: {_ANY})*$|^(?:age at|days to|year of|unnamed) "


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def names_a_person(name: str) -> bool:
    """Whether a column is named like the patient, donor or animal behind a sample."""
    return bool(_PERSON_NAME.fullmatch(name.strip()))


def names_a_kind(name: str) -> bool:
    """Whether a column is named like a subtype, cell type or cohort, which are no patients."""
    return bool(_KIND_NAME.match(_words(name)))


def names_features(name: str) -> bool:
    """Whether a column is named like one that names features."""
    word = folded(name)
    return len(word) > 1 and bool(_NAMES_FEATURES.fullmatch(word) or _ENDS_LIKE_KEY.fullmatch(name))


def names_a_time(name: str) -> bool:
    return bool(_TIME_NAME.match(_words(name)))


def names_an_event(name: str) -> bool:
    return bool(_EVENT_NAME.match(_words(name)))


def are_clinical(names: list[str]) -> NDArray[np.bool_]:
    """Which names describe a patient or a run, where the others name genes."""
    words = pl.Series(names).str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.to_lowercase()
    spaced = words.str.replace_all(r"[^a-z0-9]+", " ").str.strip_chars()
    return np.asarray(spaced.str.contains(_CLINICAL).to_numpy(), dtype=np.bool_)


def _words(name: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z0-9]+(?![a-z])", name)).lower()
