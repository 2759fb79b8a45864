"""How well a signature predicts samples that it never saw."""
