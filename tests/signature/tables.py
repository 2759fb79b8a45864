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
