"""Small scratch arrays for kernels that allocate nothing, which compile in less time."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(_: Any, count: Any, dtype: Any) -> Any:
    """An empty array of a constant `count` of items. It lasts until its maker returns."""
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
        data = cgutils.alloca_once(builder, item, count.literal_value)
        length = context.get_constant(types.intp, count.literal_value)
        stride = context.get_constant(types.intp, context.get_abi_sizeof(item))
        populate_array(array, data, [length], [stride], stride, meminfo=None)
        return array._getvalue()

    return kind(count, dtype), generate
