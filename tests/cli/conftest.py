from tests.pipeline.conftest import table  # noqa: F401
