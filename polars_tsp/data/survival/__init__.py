"""Survival as clinical tables record it. The reader and the study both look for it."""
