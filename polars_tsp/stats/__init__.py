"""Statistics on arrays: regressions, metrics, permutations and R's random stream."""
