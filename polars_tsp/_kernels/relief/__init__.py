"""The loops of the Relief estimators."""
