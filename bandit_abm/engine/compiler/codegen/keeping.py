"""`self.weights = expression`. Within the call the field is that very array, as in Python. Then it is copied."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bandit_abm.engine.compiled.layout import DATA, HOME, ROOM, Uncompilable
from bandit_abm.engine.compiled.scratch import BASE, END, LINE_BYTES, MOST_REBOUND, NUM_REBOUND, REBOUND, TOP
from bandit_abm.engine.compiler.codegen.emit import BIT, BYTES, WORD, num_arms, of_values, scratch_word
from bandit_abm.engine.compiler.functions import rare

WORDS = types.CPointer(types.int64)
FIELD, SIZE = range(2)  # of an entry for a field that has been rebound


@intrinsic
def scratch(typing: Any) -> Any:
    return of_values(WORDS, work=lambda builder: scratch_word(builder, 0))


@intrinsic
def words_at(typing: Any, address: Any) -> Any:
    return of_values(WORDS, types.int64, work=lambda builder, word: builder.inttoptr(word, WORD.as_pointer()))


@intrinsic
def address_of(typing: Any, thing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_array = isinstance(thing, types.Array)
        pointer = context.make_array(thing)(context, builder, arguments[0]).data if is_array else arguments[0]
        return builder.ptrtoint(pointer, WORD)

    return types.int64(thing), emit


@intrinsic
def move_bytes(typing: Any, to: Any, source: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memmove(builder, *(builder.inttoptr(each, BYTES) for each in arguments[:2]), arguments[2], 1)

    return types.none(*[types.int64] * 3), emit


@intrinsic
def call_unit(typing: Any, function: Any, records: Any, count: Any) -> Any:
    """Call the function at an address, and pass on whatever it raises."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        convention, kinds = context.call_conv, (WORDS, types.int64)
        unit = builder.inttoptr(arguments[0], convention.get_function_type(types.none, kinds).as_pointer())
        values = [builder.inttoptr(arguments[1], WORD.as_pointer()), arguments[2]]
        status, _ = convention.call_function(builder, unit, types.none, kinds, values)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.none(*[types.int64] * 3), emit


@intrinsic
def arms_of(typing: Any, record: Any) -> Any:
    return of_values(types.int64, record, work=num_arms)


@intrinsic
def assume(typing: Any, truth: Any) -> Any:
    return of_values(types.none, types.boolean, work=lambda builder, bit: builder.assume(bit) and None)


def entry(number: int) -> Any:
    return words_at(address_of(scratch()) + 8 * (REBOUND + 2 * number))


def rebind(field: Any, array: Any) -> None:
    words, number = scratch(), 0
    while number < words[NUM_REBOUND] and entry(number)[FIELD] != address_of(field):
        number += 1
    if number == words[NUM_REBOUND]:
        if number == MOST_REBOUND:
            raise Uncompilable("replaces too many arrays in one call")
        words[NUM_REBOUND] += 1
    entry(number)[FIELD], entry(number)[SIZE] = address_of(field), array.size * array.itemsize
    field[DATA] = address_of(array)


@intrinsic
def may_rebind(typing: Any) -> Any:
    """Whether anything that this function has called so far assigns an array to a field."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return BIT(any(library.name == rebind.__qualname__ for library in context.active_code_library.everything()))

    return types.boolean(), emit


def first_free() -> int:
    return scratch()[TOP]


def tidy(free: int, has_rebound: bool) -> None:
    """After each call of a user's method: keep what went into fields, and let all else go."""
    words = scratch()
    if has_rebound and words[NUM_REBOUND] > 0:
        keep_rebound()
    words[TOP] = free


@rare
def keep_rebound() -> None:
    words = scratch()
    for i in range(words[NUM_REBOUND]):
        if not is_its_own(i):
            raise Uncompilable("makes two fields one array: write self.a = self.b.copy()")
    for i in range(words[NUM_REBOUND]):  # one may now be what another was, as in a swap
        field, size = words_at(entry(i)[FIELD]), entry(i)[SIZE]
        if not words[BASE] <= field[DATA] <= words[TOP]:
            room = reserve(size)
            move_bytes(room, field[DATA], size)
            field[DATA] = room
    for i in range(words[NUM_REBOUND]):
        field, size = words_at(entry(i)[FIELD]), entry(i)[SIZE]
        if size > field[ROOM] or field[HOME] == 0:
            field[ROOM] = max(size, 2 * field[ROOM])
            field[HOME] = reserve_for_good(field[ROOM])
        move_bytes(field[HOME], field[DATA], size)
        field[DATA] = field[HOME]
    words[NUM_REBOUND] = 0


def is_its_own(number: int) -> bool:
    """Whether a rebound field shares its array with no other, so that a copy is as good."""
    words, data, size = scratch(), words_at(entry(number)[FIELD])[DATA], entry(number)[SIZE]
    is_free = words[BASE] <= data <= words[TOP]
    for i in range(words[NUM_REBOUND]):
        other = words_at(entry(i)[FIELD])
        if i != number and data < other[DATA] + entry(i)[SIZE] and other[DATA] < data + size:
            return False
        is_free = is_free or other[HOME] <= data <= other[HOME] + other[ROOM]
    return is_free


def reserve(size: int) -> int:
    words = scratch()
    room = words[TOP]
    words[TOP] += (size + LINE_BYTES) & -LINE_BYTES
    check_room()
    return room


def reserve_for_good(size: int) -> int:
    """Room from the far end of the scratch, which lasts until the block of runs is done."""
    words = scratch()
    words[END] -= (size + 2 * LINE_BYTES) & -LINE_BYTES
    check_room()
    return words[END] + LINE_BYTES


def check_room() -> None:
    if scratch()[TOP] > scratch()[END]:
        raise Uncompilable("keeps more arrays than there is room for")
