import numpy as np
import polars as pl


def labelled(values, labels):
    genes = {f"g{i}": pl.Series(column, nan_to_null=True) for i, column in enumerate(values.T)}
    samples = [f"s{row}" for row in range(len(values))]
    return pl.DataFrame({"sample": samples, "class": [f"c{label}" for label in labels]} | genes)


def planted(n_classes=2, *, n_rows=60, n_genes=20, shift=2.0, missing=0.0, seed=1):
    """Noise in which class c has gene 2c raised and gene 2c + 1 lowered."""
    random = np.random.default_rng(seed)
    values, labels = random.standard_normal((n_rows, n_genes)), np.arange(n_rows) % n_classes
    values[:, 0 : 2 * n_classes : 2] += shift * (2 * np.eye(n_classes)[labels] - 1)
    values[:, 1 : 2 * n_classes : 2] -= shift * (2 * np.eye(n_classes)[labels] - 1)
    values[random.random(values.shape) < missing] = np.nan
    return labelled(values, labels)


def unequal_depth(seed=1):
    """Counts with no biology, in which one class is sequenced five times as deep."""
    random, labels = np.random.default_rng(seed), np.arange(60) % 2
    means = random.lognormal(0, 1, 150) * np.where(labels, 5, 1)[:, None]
    return labelled(random.poisson(means).astype(float), labels)


def outcomes(*, n_rows=120, n_genes=30, effect=1.0, seed=1):
    """An `amount`, and `days` until `died`, that both follow g0 − g1."""
    random = np.random.default_rng(seed)
    values = random.standard_normal((n_rows, n_genes))
    truth = effect * (values[:, 0] - values[:, 1])
    times, ends = random.exponential(np.exp(-truth)), random.exponential(3, n_rows)
    return labelled(values, truth > 0).with_columns(
        amount=50 + 10 * (truth + random.standard_normal(n_rows)),
        days=np.minimum(times, ends),
        died=times <= ends,
    )


def two_platforms(*, shift=0.0, seed=1):
    """Each platform moves every gene its own way, and has five times more of one class."""
    random, platform = np.random.default_rng(seed), np.arange(120) // 60
    labels = (np.arange(120) % 6 == 0) ^ platform
    values = random.standard_normal((120, 60)) + random.normal(0, 1.5, (2, 60))[platform]
    values[:, :6] += shift * np.outer(2 * labels - 1, [1, -1] * 3)
    return labelled(values, labels).with_columns(platform=platform)


GENES = pl.selectors.matches(r"^g\d+$")
TARGETS = {
    "classification": {"target": "class", "features": GENES},
    "regression": {"target": "amount", "features": GENES},
    "survival": {"target": "days", "event": "died", "features": GENES},
}
