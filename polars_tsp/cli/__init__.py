"""The `polars-tsp` command."""

import gc
import signal
import sys
from typing import NoReturn

from polars_tsp._core.errors import LimitError
from polars_tsp._core.limits import limit_malloc_arenas, require_room_to_start

_OBJECTS_A_COLLECTION = 500_000


def main() -> NoReturn:
    limit_malloc_arenas()
    try:
        require_room_to_start()
    except LimitError as error:
        sys.exit(f"Error: {error}")
    # Ctrl-C and a closed pipe end the process there and then, even in an import or the compiler.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    from polars_tsp.cli.app import run

    # Imports, compiling and drawing make many objects and little garbage. Searching them for it
    # took a fifth of a run, and taking them apart at the end a tenth.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
