"""Room for arrays and lists, from the scratch. Nothing is freed or counted: it all goes when the method returns."""

from typing import Any

from numba.core import cgutils
from numba.core.runtime.context import NRTContext
from numba.np.arrayobj import populate_array

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiler.codegen.emit import BYTES, WORD, fail_if, read, scratch_word, write

SHORT_LIST = 256  # bytes that every list has room for


def take(context: Any, builder: Any, size: Any) -> Any:
    top_word, end_word = (
        builder.bitcast(scratch_word(builder, i), BYTES.as_pointer()) for i in (scratch.TOP, scratch.END)
    )
    top = read(builder, top_word, "scratch")
    new_top = builder.gep(
        top, [builder.and_(builder.add(size, WORD(scratch.LINE_BYTES - 1)), WORD(-scratch.LINE_BYTES))]
    )
    full = builder.icmp_unsigned(">", new_top, read(builder, end_word, "scratch"))
    fail_if(context, builder, full, "makes more arrays in one call than there is room for")
    write(builder, new_top, top_word, "scratch")
    return top


def item_size(context: Any, kind: Any) -> Any:
    return WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))


def strides_and_size(builder: Any, shape: list[Any], size: Any) -> tuple[list[Any], Any]:
    strides: list[Any] = []
    for length in reversed(shape):
        strides.insert(0, size)
        size = builder.mul(size, length)
    return strides, size


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    array, size = context.make_array(kind)(context, builder), item_size(context, kind)
    strides, _ = strides_and_size(builder, shape, size)
    data = builder.bitcast(data, array.data.type)
    return populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)._getvalue()


def new_array(context: Any, builder: Any, kind: Any, shape: list[Any]) -> Any:
    _, size = strides_and_size(builder, shape, item_size(context, kind))
    return array_at(context, builder, kind, take(context, builder, size), shape)


class Runtime(NRTContext):
    """Stands in for numba's runtime. What it calls a meminfo is two words here: an address, and its size."""

    def incref(self, *_: Any) -> None:
        pass

    decref = meminfo_varsize_free = incref

    def meminfo_alloc_unchecked(self, builder: Any, size: Any, *_: Any, **__: Any) -> Any:
        meminfo = take(self._context, builder, WORD(16))
        self.meminfo_varsize_alloc_unchecked(builder, meminfo, size)
        return meminfo

    meminfo_alloc_aligned_unchecked = meminfo_alloc_dtor_unchecked = meminfo_alloc_unchecked
    meminfo_new_varsize_unchecked = meminfo_new_varsize_dtor_unchecked = meminfo_alloc_unchecked

    def meminfo_varsize_alloc_unchecked(self, builder: Any, meminfo: Any, size: Any) -> Any:
        size = builder.select(builder.icmp_unsigned("<", size, WORD(SHORT_LIST)), WORD(SHORT_LIST), size)
        data, words = take(self._context, builder, size), builder.bitcast(meminfo, WORD.as_pointer())
        builder.store(builder.ptrtoint(data, WORD), words)
        builder.store(size, builder.gep(words, [WORD(1)]))
        return data

    def meminfo_varsize_realloc_unchecked(self, builder: Any, meminfo: Any, size: Any) -> Any:
        old = self.meminfo_data(builder, meminfo)
        old_size = builder.load(builder.gep(builder.bitcast(meminfo, WORD.as_pointer()), [WORD(1)]))
        with builder.if_then(builder.icmp_unsigned(">", size, old_size), likely=False):
            new = self.meminfo_varsize_alloc_unchecked(builder, meminfo, builder.add(size, size))
            cgutils.raw_memcpy(builder, new, old, old_size, 1)
        return self.meminfo_data(builder, meminfo)

    def meminfo_data(self, builder: Any, meminfo: Any) -> Any:
        return builder.load(builder.bitcast(meminfo, BYTES.as_pointer()))
