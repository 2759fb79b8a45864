import numpy as np
import polars as pl

from polars_tsp import signature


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


def expressed(*, n_rows=120, n_genes=40, seed=1):
    """`outcomes`, with genes at levels of their own, as real ones are. g0 and g1 share theirs."""
    levels = np.random.default_rng(0).uniform(4, 12, n_genes)
    levels[1] = levels[0]
    table = outcomes(n_rows=n_rows, n_genes=n_genes, seed=seed)
    return table.with_columns(pl.col(f"g{at}") + level for at, level in enumerate(levels))


AWKWARD_NAMES = ['=1+1"', "^g.*$", "HLA-A", "β\\x\n`'", "*", "-2", "{=A1}", "http://a.b", "1e3"]


def to_export():
    """A signature of each kind by name, and samples with ties, gaps and absent genes for it."""
    names = {f"g{at}": name for at, name in enumerate(AWKWARD_NAMES)}

    def untidy(table):
        labels = pl.col("class").replace({"c0": '=A1&"x"', "c1": "007"})
        return table.with_columns(GENES.round(), labels).rename(names)

    def fit(table, target, drop=(), **options):
        return signature.fit(untidy(table.drop(drop)), target, k=4, **options)

    two, three, known = planted(shift=0.5), planted(3, shift=0.7), outcomes(n_genes=20)
    numbered = two.with_columns(y=pl.int_range(60) % 2).drop("class")
    risk, amount = {"drop": "amount", "event": "died"}, {"drop": ["days", "died"]}
    signatures = {
        **{
            f"{model} of {size} classes": fit(table, "class", model=model)
            for model in ("panel", "pairs", "votes")
            for size, table in ((2, two), (3, three))
        },
        **{
            f"{model} for {target}": fit(known, target, model=model, **options)
            for model in ("panel", "pairs")
            for target, options in (("days", risk), ("amount", amount))
        },
        "switchbox": fit(three, "class", model="votes", ties="switchbox"),
        "one pair": signature.fit(numbered, "y", model="pairs", k=1),
        "published": signature.from_pairs([("g10", "*"), ("g11", "g12")], weights=[0.5, -2]),
    }
    random = np.random.default_rng(2)
    values = random.standard_normal((40, 20)).round()
    values[random.random(values.shape) < np.linspace(0, 0.7, 40)[:, None]] = np.nan
    values[0], values[1], values[2, :2] = 3, np.nan, (np.inf, -np.inf)
    new = labelled(values, np.zeros(40)).drop("class")
    return {
        name: (fitted, (new if name == "one pair" else new.rename(names)))
        for name, fitted in signatures.items()
    }


def without_a_gene(fitted, table):
    lost = fitted.genes[-1] if len(fitted.genes) > 2 else None
    return pl.DataFrame([column for column in table if column.name != lost])
