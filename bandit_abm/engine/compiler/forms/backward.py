"""What `reversed` gives: an iterator that reads each item when its turn comes, and is used up once."""

import operator
from typing import Any

from numba import types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from bandit_abm.engine.compiler.codegen import allocation
from bandit_abm.engine.compiler.codegen.emit import WORD
from bandit_abm.engine.compiler.codegen.operations import INT


class Backward(types.SimpleIteratorType):
    def __init__(self, items: Any) -> None:
        self.items, self.dtype = items, items.iterator_type.yield_type
        super().__init__(f"reversed({items})", self.dtype)


@register_model(Backward)
class Model(models.StructModel):
    def __init__(self, manager: Any, kind: Backward) -> None:
        super().__init__(manager, kind, [("items", kind.items), ("left", types.CPointer(INT))])


def length(context: Any, builder: Any, kind: Any, items: Any) -> Any:
    return context.get_function(len, INT(kind))(builder, [items])


@intrinsic
def backward(typing: Any, items: Any) -> Any:
    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        iterator = context.make_helper(builder, signature.return_type)
        iterator.items = values[0]
        iterator.left = builder.bitcast(allocation.take(context, builder, WORD(8)), WORD.as_pointer())
        builder.store(length(context, builder, items, values[0]), iterator.left)
        return iterator._getvalue()

    return Backward(items)(items), work


@lower_builtin("iternext", Backward)
@iternext_impl(RefType.UNTRACKED)
def next_item(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    kind = signature.args[0]
    iterator = context.make_helper(builder, kind, values[0])
    index = builder.sub(builder.load(iterator.left), WORD(1))
    # As in Python, it also ends for good if the list has become too short.
    is_there = builder.icmp_unsigned("<", index, length(context, builder, kind.items, iterator.items))
    builder.store(builder.select(is_there, index, WORD(0)), iterator.left)
    result.set_valid(is_there)
    with builder.if_then(is_there):
        getitem = context.get_function(operator.getitem, kind.dtype(kind.items, INT))
        result.yield_(getitem(builder, [iterator.items, index]))
