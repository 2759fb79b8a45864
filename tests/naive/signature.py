"""A saved panel applied by the manual's recipe, and concordance pair by pair."""

import math


def panel_scores(file, sample):
    """`file` is the parsed JSON, and `sample` maps the genes that it has to their values."""
    present = [entry for entry in file["panel"] if entry["gene"] in sample]
    values = [sample[entry["gene"]] for entry in present]
    scores = list(file["intercepts"])
    for entry, value in zip(present, values, strict=True):
        rank = sum((other < value) + (other == value) / 2 for other in values) / len(values)
        for at, weight in enumerate(entry["weights"]):
            scores[at] += weight * (rank - entry["centre"]) * len(file["panel"]) / len(values)
    if not file["classes"]:
        return scores
    return [math.exp(score) / sum(map(math.exp, scores)) for score in scores]


def concordance(risks, times, events):
    right = compared = 0
    for risk, time, event in zip(risks, times, events, strict=True):
        for other_risk, other_time, other_event in zip(risks, times, events, strict=True):
            if event and (other_time > time or (other_time == time and not other_event)):
                compared += 1
                right += (risk > other_risk) + (risk == other_risk) / 2
    return right / compared
