"""Another thread can end a loop of a user's, by setting a word of the scratch."""

import threading
from concurrent.futures import CancelledError

import pytest

from bandit_abm.engine.compiled import scratch


@pytest.mark.parametrize(
    "lines",
    [
        "while t > 3: a = -a\na",
        "while t > 3: pass\na",
        "while True:\n    for v in x: a += v\n    if t == 3: break\na",
        "for i in range(10**15 if t > 3 else 1): a = a * 0.5 + 1\na",
    ],
)
def test_an_endless_loop_ends_when_the_word_is_set(both_ways, lines):
    sample, scratches, reasons = both_ways(lines), [], []
    sample.assert_same([1.0], 0.5, 3)
    has_started = threading.Event()

    def play():
        scratches.append(scratch.fresh())
        has_started.set()
        try:
            sample.compiled([1.0], 0.5, 4)
        except CancelledError:
            reasons.append("was interrupted")

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    has_started.wait()
    for _ in range(50):  # again and again, since a slow start would clear the word
        thread.join(0.2)
        scratches[0][scratch.STOP] = thread.is_alive()
    assert reasons == ["was interrupted"]
