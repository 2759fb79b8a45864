"""A signature as one function in base R."""

import textwrap
from collections.abc import Iterable

from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.predictions import ROUNDING

_HEAD = """\
#
# `samples` is a data frame or matrix with a row for each sample and a column for each gene, or one
# sample as a named vector. `ct` says that higher values mean less, as with qPCR cycles.
predict_signature <- function(samples, ct = {ct}{times}) {{
"""
_READ = """
  if (is.null(dim(samples))) samples <- t(samples)
  # read.csv turns a name such as HLA-A into HLA.A.
  at <- match(genes, colnames(samples))
  respelt <- match(make.names(genes), replace(colnames(samples), at[!is.na(at)], NA))
  at <- ifelse(is.na(at), respelt, at)
  if (all(is.na(at))) stop("The samples have none of the genes. Give one column a gene.")
  if (anyNA(at)) warning("These genes are absent: ", toString(genes[is.na(at)]))
  x <- matrix(NA_real_, nrow(samples), length(genes))
  for (j in which(!is.na(at))) {
    column <- if (is.data.frame(samples)) samples[[at[j]]] else samples[, at[j]]
    if (all(is.na(column))) next
    if (!is.numeric(column)) stop("This gene is not numeric: ", genes[j])
    x[, j] <- if (ct) -column else column
  }
  n_genes <- rowSums(!is.na(x))
  differ <- apply(x, 1, function(row) length(unique(row[!is.na(row)])) > 1)
  usable <- differ & 2 * n_genes >= length(genes)

"""
_RANKS = """\
  # A missing gene counts as average, and the others make up for it.
  ranks <- (t(apply(x, 1, rank, na.last = "keep")) - 0.5) / n_genes
  terms <- sweep(ranks, 2, centres) * length(genes) / n_genes
  terms[is.na(terms)] <- 0
"""
_PAIRS = """\
  first <- x[, a, drop = FALSE]
  second <- x[, b, drop = FALSE]
  terms <- ifelse(first > second, 1, ifelse(first == second, {equal:g}, {below:g}))
"""
_NEEDS_A_PAIR = "  usable <- usable & rowSums(!is.na(terms)) > 0\n"
_FILL = "  terms[is.na(terms)] <- if_missing[col(terms)[is.na(terms)]]\n"
_SUMS = """\
  sums <- sweep(terms %*% weights, 2, intercepts, "+")
  sums[!usable, ] <- NA

"""
_PROBABILITIES = """\
  odds <- exp(sums - apply(sums, 1, max))
  scores <- odds / rowSums(odds)
  keys <- sums
"""
_VOTES = f"""\
  scores <- 0.5 + sums / (2 * abs(terms) %*% abs(weights))
  highest <- apply(scores, 1, max, -Inf, na.rm = TRUE)
  heard <- highest > 0 | rowSums(is.na(scores)) == 0
  # The rules' scores decide between classes with equal shares.
  keys <- sweep(terms %*% (weights * tie_scores), 2, tie_starts, "+")
  keys[is.na(scores) | scores < highest - {ROUNDING} | !heard] <- NA
"""
_CALLS = f"""\
  winners <- apply(keys, 1, function(row) {{
    best <- which(row >= max(row, -Inf, na.rm = TRUE) - {ROUNDING})
    if (length(best) == 1) best else NA_integer_
  }})
  result <- data.frame(prediction = classes[winners], stringsAsFactors = FALSE)
  for (j in seq_along(classes)) result[[score_names[j]]] <- scores[, j]
"""
_AMOUNTS = "  result <- data.frame(prediction = sums[, 1])\n"
_DECISIONS = {"identity": _AMOUNTS, "softmax": _PROBABILITIES + _CALLS, "vote": _VOTES + _CALLS}
_GROUPS = '  result$risk_group <- c("low", "high")[1 + (sums[, 1] > cutoff)]\n'
_SURVIVAL = """\
  for (time in times) {
    if (time < 0 || time > max(baseline_times)) stop("Give times up to ", max(baseline_times))
    hazard <- stats::approx(baseline_times, -log(baseline_survival), time)$y
    result[[sprintf("survival_%.15g", time)]] <- exp(-hazard * exp(sums[, 1]))
  }
"""
_END = """\
  result$n_genes <- n_genes
  if (!is.null(rownames(samples))) rownames(result) <- make.unique(rownames(samples))
  result
}
"""


def r_function(formula: Formula) -> str:
    """In ASCII, so that it reads the same in every locale."""
    data = {"genes": _vector(formula.genes)}
    steps = [_READ]
    if formula.centres is None:
        for end, places in zip("ab", zip(*formula.positions, strict=True), strict=True):
            data[end] = _vector(place + 1 for place in places)
        data["if_missing"] = _vector(formula.if_missing)
        steps += [_PAIRS.format(equal=formula.equal, below=formula.below)]
        steps += [_NEEDS_A_PAIR * formula.needs_a_pair, _FILL]
    else:
        data["centres"] = _vector(formula.centres.tolist())
        steps += [_RANKS]
    weights = _vector(formula.weights.T.ravel().tolist())
    data["weights"] = f"matrix({weights}, ncol = {len(formula.starts)})"
    data["intercepts"] = _vector(formula.starts)
    steps += [_SUMS, _DECISIONS[formula.decision]]
    if formula.decision != "identity":
        data["classes"] = _vector(formula.classes)
        data["score_names"] = _vector(formula.named(formula.score_name))
    if formula.decision == "vote":
        data |= {
            "tie_scores": _vector(formula.tie_scores),
            "tie_starts": _vector(formula.tie_starts),
        }
    if formula.cutoff is not None:
        data["cutoff"] = _literal(formula.cutoff)
        steps += [_GROUPS]
    if formula.baseline:
        times, survival = zip((0, 1), *formula.baseline, strict=True)
        data |= {"baseline_times": _vector(times), "baseline_survival": _vector(survival)}
        steps += [_SURVIVAL]
    described = " ".join(formula.description).encode("ascii", "backslashreplace").decode()
    head = _HEAD.format(ct=_literal(formula.is_ct), times=", times = NULL" * bool(formula.baseline))
    comments = [f"# {line}\n" for line in textwrap.wrap(described, 98)]
    assignments = [f"  {name} <- {value}\n" for name, value in data.items()]
    return "".join([*comments, head, *assignments, *steps, _END])


def _vector(items: Iterable[object]) -> str:
    lines = [""]
    for literal in map(_literal, items):
        if len(lines[-1]) + len(literal) > 94:
            lines.append("")
        lines[-1] += f"{literal}, "
    body = "\n    ".join(line.rstrip() for line in lines).removesuffix(",")
    return f"c({body})" if len(lines) == 1 and len(body) < 70 else f"c(\n    {body}\n  )"


def _literal(value: object) -> str:
    if isinstance(value, str):
        return '"' + "".join(map(_escaped, value)) + '"'
    return str(value).upper() if isinstance(value, bool) else repr(value)


def _escaped(char: str) -> str:
    if char in '"\\':
        return f"\\{char}"
    return char if " " <= char <= "~" else f"\\U{ord(char) or 0xFFFD:08x}"
