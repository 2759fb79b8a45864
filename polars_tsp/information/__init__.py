"""Mutual information between features and a target, and praznik's selectors."""
