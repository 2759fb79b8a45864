"""numba's compiler, less the work that helpers do not need. That saves a quarter of the wait.

It overrides private methods, which is why the project allows only the numba that it has tested.
"""

from typing import Any, ClassVar

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class HelperCompiler(Compiler):  # type: ignore[misc]
    """Compiles a helper once for its types. numba would again for each caller's options."""

    _results: ClassVar[dict[object, Any]] = {}

    def compile_extra(self, func: Any) -> Any:
        state = self.state
        key = func, tuple(state.args), state.flags.nrt, state.flags.forceinline
        if key not in self._results:
            state.library = _HelperLibrary(state.targetctx.codegen(), func.__qualname__)
            self._results[key] = super().compile_extra(func)
        return self._results[key]._replace(metadata={})  # Each caller notes its timings there.


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Stops at plain LLVM code: each kernel optimises its own copy, and only that copy runs."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_specific(self) -> None:
        linkages = [(function, function.linkage) for function in self.get_defined_functions()]
        for function, _ in linkages:
            function.linkage = "available_externally"  # LLVM makes no machine code of these.
        super()._finalize_specific()
        for function, linkage in linkages:
            function.linkage = linkage
