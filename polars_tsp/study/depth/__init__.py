"""Sequencing depth that follows the target: how it is found, and how it is taken out."""
