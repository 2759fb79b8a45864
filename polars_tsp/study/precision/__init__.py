"""Precision that follows the target, and how it is levelled down."""
