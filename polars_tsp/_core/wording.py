"""How results speak of one kind of outcome."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Wording:
    """Phrases that an outcome supplies, so that a report need not know its kind."""

    description: str
    """What the target is. `{}` stands for its number of classes or ranges."""
    shaded: bool = False
    """Whether its classes are ranges, which are drawn from light to dark."""
    definition: str = ""
    """A sentence of the methods, where the target's name does not say enough."""
    size: str = ""
    """What follows the number of samples, such as " with 60 events"."""
    shares: str = "of all"
    """The heading of the shares of samples in which a pair holds."""
    order: str = "in rising order of the target within each block"
    high_side: str
    """The samples that a pair of a signature favours."""
    residuals: str
    permuted: str = "the residuals"
    matched_on: str = ""
    """What samples are matched on for a permutation, given covariates."""
    positive: str | None = None
    """Of two classes, the one that odds ratios speak of."""
    effect: str
    effect_of: str
    effect_source: str
    effect_subject: str = ""
    effect_guard: str = ""
    """How the effect is kept from 0 and infinity."""
    sides_title: str = ""
    """Of the figure that compares the two sides of a pair. `{}` stands for the target."""
    sides_caption: str = ""
    regression: str
    prediction: str
    predicted: str = "{}"
    """What a signature's high score means more of. `{}` stands for the target."""
    metrics: str = ""
    intervals: str
