"""`python -m polars_tsp` is `polars-tsp`."""

from polars_tsp.cli import main

if __name__ == "__main__":
    main()
