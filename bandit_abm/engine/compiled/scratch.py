"""A thread's working memory: a few words that compiled code keeps there, and then room for its arrays."""

import ctypes
import threading
from concurrent.futures import CancelledError
from typing import ClassVar
from weakref import WeakValueDictionary

import numpy as np

from bandit_abm.engine.compiled.layout import Uncompilable

WIDTH = 8  # numbers in a vector
LINE_BYTES = 8 * WIDTH
BASE, TOP, END, MESSAGE, LINE, STOP, NUM_REBOUND, REBOUND = range(8)
MOST_REBOUND = 60
MEMO = 16 * WIDTH
MEMO_BITS = 10
MEMO_WORDS = WIDTH + (2 << MEMO_BITS)
FIRST_FREE = MEMO + 2 * MEMO_WORDS
CLEARED = 2**11
MOST_LENT = 2**21
WORDS = 2**25 + MOST_LENT  # a quarter of a gigabyte of addresses, of which only the part in use takes memory
THREAD = threading.local()
LOANS: "WeakValueDictionary[int, Loan]" = WeakValueDictionary()  # by thread
UNIT = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 4)


def aligned(words: int, fill: bool = True) -> np.ndarray:
    """Words that start on a vector's boundary, with room after them for a vector that reaches past the end."""
    room = (np.zeros if fill else np.empty)(words + 2 * WIDTH, np.int64)
    first = -room.ctypes.data % LINE_BYTES // 8
    return room[first : first + words]


def padded(array: np.ndarray) -> np.ndarray:
    """The array's items in order, and then a vector of zeros."""
    return np.concatenate([array.ravel(), np.zeros(WIDTH, array.dtype)])


class Loan:
    """One thread's use of a scratch. The next thread takes it over, since new memory is slow to touch."""

    spare: ClassVar[list[np.ndarray]] = []

    def __init__(self) -> None:
        try:
            self.words = self.spare.pop()
        except IndexError:
            self.words = aligned(WORDS, fill=False)
            self.words[MEMO:FIRST_FREE] = np.float64(np.nan).view(np.int64)

    def __del__(self) -> None:
        self.spare.append(self.words)


def fresh() -> np.ndarray:
    """This thread's scratch, with nothing in it."""
    if not hasattr(THREAD, "loan"):
        THREAD.loan = LOANS[threading.get_ident()] = Loan()
    words = THREAD.loan.words
    words[:MEMO] = 0
    start_at(words, FIRST_FREE)
    words[END] = words.ctypes.data + words.nbytes
    return words


def lend(words: np.ndarray, count: int) -> np.ndarray:
    """Aligned words that last until the scratch is next made fresh: from its start, unless they are many."""
    first = (int(words[BASE]) - words.ctypes.data) // 8
    if first + count > MOST_LENT:
        return aligned(count, fill=False)
    start_at(words, first + count + WIDTH)
    return words[first : first + count]


def start_at(words: np.ndarray, first: int) -> None:
    """A vector may reach past its array. An old address there would read as a subnormal float, which is slow."""
    words[BASE] = words[TOP] = words[first:].ctypes.data
    words[first : first + CLEARED] = 0


def kept_bytes(words: np.ndarray) -> int:
    """What the fields that have grown take up."""
    return words.ctypes.data + words.nbytes - int(words[END])


def call(function: int, words: np.ndarray, records: np.ndarray) -> None:
    """Run compiled code with this scratch, on the records at these addresses."""
    result = np.zeros(1)
    if UNIT(int(function))(result.ctypes.data, words.ctypes.data, records.ctypes.data, records.size) > 0:
        if words[STOP]:
            raise CancelledError
        raise Uncompilable(*(ctypes.string_at(int(words[i])).decode() if words[i] else "" for i in (MESSAGE, LINE)))


def interrupt(thread: int) -> None:
    """Make any loop of a user's that this thread is in give up."""
    if loan := LOANS.get(thread):
        loan.words[STOP] = 1
