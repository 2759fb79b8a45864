"""Names that describe a patient or a run, where the other columns name genes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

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


def are_clinical(names: list[str]) -> NDArray[np.bool_]:
    words = pl.Series(names).str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.to_lowercase()
    spaced = words.str.replace_all(r"[^a-z0-9]+", " ").str.strip_chars()
    return np.asarray(spaced.str.contains(_CLINICAL).to_numpy(), dtype=np.bool_)
