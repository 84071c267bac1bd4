"""Turns a function's typed statements into LLVM's IR, where numba's way would be slower than it need be, or wrong."""

import operator
from collections import Counter
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, lowering
from numba.core.analysis import compute_cfg_from_blocks

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler import records
from bandit_abm.engine.compiler.analysis.doubts import Doubts
from bandit_abm.engine.compiler.analysis.origins import NUMPY, PYTHON, Origins, index_of, part
from bandit_abm.engine.compiler.analysis.rewrites import definition
from bandit_abm.engine.compiler.codegen import arithmetic
from bandit_abm.engine.compiler.codegen.emit import WORD, fail_if, fail_if_interrupted, touching, unroll_only_in_full
from bandit_abm.engine.compiler.codegen.loops import Loops, Rows, Step
from bandit_abm.engine.compiler.codegen.operations import FLOAT, INT, NUMBERS, Operation, dimensions, item_of, plain
from bandit_abm.engine.compiler.codegen.sums import Sum
from bandit_abm.engine.compiler.forms import arrays, builtins, indexing, reductions
from bandit_abm.engine.compiler.functions import Callee, Function, Method, Value

LARGE = 9_000  # instructions, before LLVM has seen them
SUMS = {NUMPY: builtins.sum_of_numpys, PYTHON: builtins.sum_of_pythons}


class Lower(lowering.Lower):
    """An array expression that is used once is put off, so that it can join the loop of whatever uses it."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.source = self.func_ir.func_id.func.source
        self.builder.is_checked, self.builder.has_written = self.source.is_checked, False
        self.builder.inlined = 0
        statements = [s for block in self.blocks.values() for s in block.body if not isinstance(s, ir.Del)]
        self.mentions = Counter(variable.name for statement in statements for variable in statement.list_vars())
        self.origins = Origins(self.func_ir, self.fndesc.typemap)
        self.doubts = Doubts(self.func_ir, self.fndesc, self.source.doubts) if self.source.is_checked else None
        self.metadata["doubts"] = self.doubts
        self.put_off: dict[str, Step] = {}
        self.loops = Loops(self.context, self.builder)
        self.long_loops = self.heads_of_long_loops() if self.source.is_users else []

    def heads_of_long_loops(self) -> list[Any]:
        """The first block of each `while`, and of each `for` over a range. Any other loop ends with its items."""
        heads = []
        for label in compute_cfg_from_blocks(self.blocks).loops():
            iterators = [self.typeof(each.value.name) for each in self.blocks[label].find_exprs("iternext")]
            if all(isinstance(each, types.RangeIteratorType) for each in iterators):
                heads.append(self.blocks[label])
        return heads

    def post_lower(self) -> None:
        function = self.builder.function
        unroll_only_in_full(function)
        size = self.builder.inlined + sum(len(block.instructions) for block in function.blocks)
        # A large method that returns nothing gains little in line, and would be optimised again at each call.
        is_apart = self.source.is_rare or (
            self.source.is_checked and size > LARGE and self.fndesc.restype == types.none
        )
        for attribute in ("noinline", "cold") if self.source.is_rare else ("noinline" if is_apart else "alwaysinline",):
            function.attributes.add(attribute)
        self.metadata["inlined"] = 0 if is_apart else size
        self.metadata["writes"] = self.source.writes if self.source.is_engines else self.builder.has_written

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Del):
            return
        if self.source.is_users:
            self.builder.users_line = f"{statement.loc.filename}:{statement.loc.line}"
        if any(statement is head.terminator for head in self.long_loops):
            fail_if_interrupted(self.context, self.builder)
        try:
            if self.doubts:
                self.lower_in_doubt(statement, self.doubts)
            else:
                self.lower_statement(statement)
        except Uncompilable as error:
            error.line = error.line or getattr(self.builder, "users_line", "")
            raise
        except Exception as error:
            if not self.source.is_users:
                raise
            raise Uncompilable("has a line that cannot be compiled", self.builder.users_line) from error

    def lower_statement(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and isinstance(operation := self.callee_of(statement.value), Operation):
            self.lower_operation(operation, statement.value, statement.target.name)
        elif isinstance(statement, ir.Assign) and self.is_sum_of_step(statement):
            self.put_off[statement.target.name] = self.put_off.pop(statement.value.value.name)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem) and self.is_array(statement.target):
            self.lower_array_write(statement)
        else:
            if not isinstance(statement, ir.Assign):
                self.catch_up()
            if isinstance(statement, ir.SetAttr) and self.is_array(statement.value):
                self.builder.has_written = True
            super().lower_inst(statement)

    def lower_in_doubt(self, statement: Any, doubts: Doubts) -> None:
        """With checks that a narrower type in Python would make no difference."""
        doubts.check_truths(statement)
        if risk := doubts.risk_in(statement):
            self.check_type(doubts[risk[0]], *risk)
        operands = list(map(self.subject, doubts.may_be_exact(statement)))
        self.lower_statement(statement)
        if operands:
            self.call(arrays.require_exact, self.without_none(statement.target), *operands[:2])

    def subject(self, variable: Any) -> Value:
        """A method stands for its owner."""
        kind = self.typeof(variable.name)
        return (
            Value(kind.this, self.loadvar(variable.name)) if isinstance(kind, Method) else self.without_none(variable)
        )

    def check_type(self, doubt: Any, array: Any, written: Any) -> None:
        """Only an array's items can show that it is of its compiled type in Python too."""
        given = [self.subject(array)]
        given += [] if written is None else [self.without_none(written)]
        for kind in NUMBERS[NUMBERS.index(doubt) : NUMBERS.index(item_of(given[0].type))]:
            test = Function(arrays.is_whole if kind == INT else arrays.is_truth)
            self.call(arrays.require_wider, Value(test, self.context.get_dummy_value()), *given)

    def catch_up(self) -> None:
        """Work out all that was put off, before the arrays that it reads can change."""
        for name in list(self.put_off):
            self.loadvar(name)

    def loadvar(self, name: str) -> Any:
        if name in self.put_off:
            self.storevar(self.loops.done(self.put_off.pop(name)).value, name)
        return super().loadvar(name)

    def lower_operation(self, operation: Operation, call: Any, target: str) -> None:
        context, builder, kinds = self.context, self.builder, [self.typeof(each.name) for each in call.args]
        if not operation.is_ours(kinds):
            signature = self.fndesc.calltypes[call]
            values = [self._cast_var(*pair) for pair in zip(call.args, signature.args, strict=True)]
            emit = context.get_function(context.typing_context.resolve_value_type(operation.numbas(kinds)), signature)
            result: Step | Value = Value(signature.return_type, emit(builder, values))
        elif not any(map(dimensions, kinds)):
            is_numpys = NUMPY in [self.origins[each] for each in call.args]
            result = arithmetic.of_numbers(context, builder, operation, list(map(self.value, call.args)), is_numpys)
        else:
            operands = list(map(self.operand, call.args))
            exponent = ir_constant(self.func_ir, call.args[-1])
            result = self.loops.step(operation, operands, exponent)
            if operation.in_place and self.is_array(call.args[0]):
                self.catch_up()
                if isinstance(operands[0], Value):
                    self.loops.assign(operands[0], result)
                    result, builder.has_written = operands[0], True
        if isinstance(result, Step) and self.mentions[target] == 2 and result.type == self.typeof(target):
            self.put_off[target] = result
        else:
            result = self.loops.done(result)
            self.storevar(context.cast(builder, result.value, result.type, self.typeof(target)), target)

    def operand(self, variable: Any) -> Step | Value:
        if variable.name in self.put_off:
            return self.put_off.pop(variable.name)
        value = self.without_none(variable)
        return self.call(arrays.asarray, value) if isinstance(value.type, types.List | types.UniTuple) else value

    def is_sum_of_step(self, statement: Any) -> bool:
        """Whether it looks up `.sum` on an expression that was put off, which then waits for the call."""
        method = self.typeof(statement.target.name)
        return (
            isinstance(method, Method)
            and getattr(method.callee, "python", None) is reductions.sum_
            and part(statement.value, "attr") == "sum"
            and statement.value.value.name in self.put_off
            and self.mentions[statement.target.name] == 2
        )

    def fused_sum(self, call: Any) -> Value | None:
        """None unless the call sums floats that were put off, along an axis that is written as a number."""
        callee = self.typeof(call.func.name)
        if getattr(getattr(callee, "callee", callee), "python", None) is not reductions.sum_ or call.vararg:
            return None
        array, *rest = [call.func] * isinstance(callee, Method) + list(call.args)
        step, rest = self.put_off.get(array.name), rest + [value for name, value in call.kws if name == "axis"]
        if step is None or step.type.dtype != FLOAT or len(rest) > 1 or dict(call.kws).keys() - {"axis"}:
            return None
        axis = ir_constant(self.func_ir, rest[0]) if rest else 0 if step.type.ndim == 1 else None
        if axis not in range(-step.type.ndim, step.type.ndim):
            return None
        return Sum(self.loops, self.put_off.pop(array.name), axis % step.type.ndim).done()

    def lower_call(self, wanted: Any, call: Any) -> Any:
        if total := self.fused_sum(call):
            return self.context.cast(self.builder, total.value, total.type, wanted)
        callee, given = self.typeof(call.func.name), []
        if isinstance(callee, Method):
            callee, given = callee.callee, [Value(callee.this, self.loadvar(call.func.name))]
        if getattr(callee, "typing_key", None) is bool and self.is_optional(call.args[0]):
            return self.is_true(call.args[0])
        if getattr(callee, "typing_key", None) is np.fill_diagonal:  # the only one of numba's own that writes
            self.catch_up()
            self.builder.has_written = True
        if not isinstance(callee, Callee):
            return super().lower_call(wanted, call)
        given += map(self.value, call.args)
        if call.vararg:
            more = self.value(call.vararg)
            given += map(Value, more.type, cgutils.unpack_tuple(self.builder, more.value))
        named = {name: self.value(variable) for name, variable in call.kws}
        if self.doubts:
            callee = self.doubts.told(call)
        elif isinstance(callee, records.Inherited):
            callee = callee.of(given[0].type)
        if callee.python is builtins.sum_ and item_of(given[0].type) == FLOAT:
            callee = Function(SUMS.get(self.origins[call.args[0]], builtins.sum_))
        if (
            self.put_off
            and callee.compiled([a.type for a in given], {n: a.type for n, a in named.items()}).metadata["writes"]
        ):
            self.catch_up()
        result = callee.call(self.context, self.builder, *given, **named)
        return self.context.cast(self.builder, result.value, result.type, wanted)

    def lower_expr(self, wanted: Any, expression: Any) -> Any:
        if expression.op == "unary" and expression.fn is operator.not_ and self.is_optional(expression.value):
            return self.builder.not_(self.is_true(expression.value))
        if expression.op == "getattr" and isinstance(wanted, Method):
            return self._cast_var(expression.value, wanted.this)
        if expression.op == "getattr" and (
            getter := records.getter_of(self.typeof(expression.value.name), expression.attr)
        ):
            self.catch_up()
            result = self.call(getter, self.value(expression.value))
        elif expression.op in ("getitem", "static_getitem") and self.is_array(expression.value):
            index = index_of(expression)
            if index is None:  # as in `a, b = array`
                return super().lower_expr(wanted, expression)
            result = self.indexed(self.without_none(expression.value), self.without_none(index))
        else:
            return super().lower_expr(wanted, expression)
        return self.context.cast(self.builder, result.value, result.type, wanted)

    def indexed(self, array: Value, index: Value) -> Value:
        context = self.context
        if (place := self.place_of(array, index)) is not None:
            with touching(self.builder, "items"):
                return Value(array.type.dtype, context.unpack_value(self.builder, array.type.dtype, place))
        if indexing.picks_items(index.type):
            return self.call(indexing.gather, array, index)
        getitem = context.typing_context.resolve_value_type(operator.getitem)
        signature = getitem.get_call_type(context.typing_context, (array.type, index.type), {})
        values = [array.value, context.cast(self.builder, index.value, index.type, signature.args[1])]
        return Value(signature.return_type, context.get_function(getitem, signature)(self.builder, values))

    def lower_array_write(self, statement: Any) -> None:
        context, builder, source = self.context, self.builder, self.operand(statement.value)
        self.catch_up()
        builder.has_written = True
        array = self.without_none(statement.target)
        index = self.without_none(index_of(statement))
        item = array.type.dtype
        if item == INT and item_of(source.type) == FLOAT:
            source = self.call(arrays.truncated, self.loops.done(source))
        if (place := self.place_of(array, index)) is not None:
            assert isinstance(source, Value)
            value = context.cast(builder, source.value, source.type, item)
            with touching(builder, "items"):
                context.pack_value(builder, item, value, place)
        elif indexing.picks_items(index.type):
            self.call(indexing.scatter, array, index, self.loops.done(source))
        elif not self.is_written_back(statement):
            self.loops.assign(self.indexed(array, index), source)

    def is_written_back(self, statement: Any) -> bool:
        """Whether it ends `a[i] += x`, which has changed that view of the array already."""
        call = definition(self.func_ir, statement.value)
        if not (getattr(self.callee_of(call), "in_place", None) and self.is_array(call.args[0])):
            return False
        view = definition(self.func_ir, call.args[0])
        return (
            call.args[0].is_temp
            and getattr(view, "op", "") in ("getitem", "static_getitem")
            and (view.value.name, index_of(view).name) == (statement.target.name, index_of(statement).name)
        )

    def place_of(self, array: Value, index: Value) -> Any:
        """The address of one item, or None if the index picks several."""
        builder, rows = self.builder, Rows(self.context, self.builder, array)
        kinds = list(index.type) if isinstance(index.type, types.BaseTuple) else [index.type]
        if list(map(plain, kinds)) != [INT] * array.type.ndim:
            return None
        indexes = (
            cgutils.unpack_tuple(builder, index.value) if isinstance(index.type, types.BaseTuple) else [index.value]
        )
        for axis, length in enumerate(rows.shape if builder.is_checked else ()):
            given, before = indexes[axis], builder.block
            with builder.if_then(builder.icmp_unsigned(">=", given, length), likely=False):
                from_end = builder.add(given, length)
                outside = builder.or_(
                    builder.icmp_signed(">=", given, WORD(0)), builder.icmp_signed("<", from_end, WORD(0))
                )
                fail_if(self.context, builder, outside, "has an index that is out of bounds")
                wrapped = builder.block
            indexes[axis] = builder.phi(WORD)
            indexes[axis].add_incoming(given, before)
            indexes[axis].add_incoming(from_end, wrapped)
        return cgutils.get_item_pointer2(
            self.context, builder, rows.data, rows.shape, rows.strides, array.type.layout, indexes
        )

    def callee_of(self, value: Any) -> Any:
        return self.typeof(value.func.name) if isinstance(value, ir.Expr) and value.op == "call" else None

    def is_true(self, optional: Any) -> Any:
        kind = self.typeof(optional.name)
        maybe = self.context.make_helper(self.builder, kind, self.loadvar(optional.name))
        is_there = cgutils.as_bool_bit(self.builder, maybe.valid)
        return self.builder.and_(is_there, self.context.is_true(self.builder, kind.type, maybe.data))

    def is_optional(self, variable: Any) -> bool:
        return isinstance(self.typeof(variable.name), types.Optional)

    def is_array(self, variable: Any) -> bool:
        return isinstance(plain(self.typeof(variable.name)), types.Array)

    def value(self, variable: Any) -> Value:
        return Value(self.typeof(variable.name), self.loadvar(variable.name))

    def without_none(self, variable: Any) -> Value:
        kind = self.typeof(variable.name)
        kind = plain(kind) if isinstance(kind, types.Optional) or plain(kind) in NUMBERS else kind
        return Value(kind, self._cast_var(variable, kind))

    def call(self, function: Any, *arguments: Value) -> Value:
        return Function(function).call(self.context, self.builder, *arguments)


def ir_constant(function: Any, variable: Any) -> Any:
    """The number that a variable holds, if it was written as one."""
    definitions = function._definitions[variable.name]
    constant = definitions[0].value if len(definitions) == 1 and isinstance(definitions[0], ir.Const) else None
    return constant if isinstance(constant, int | float | np.number) else None
