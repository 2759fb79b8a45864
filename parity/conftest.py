import os

from hypothesis import HealthCheck, settings

# No deadline: an example may have to compile its kernel or load an R package.
settings.register_profile(
    "parity",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("POLARS_TSP_EXAMPLES", "40")),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("parity")
