import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def even_log():
    """Makes a log of clicks on arms that were shown evenly. `means` may have a row for desks and one for phones."""

    def make(means, rows, seed=0):
        rng = np.random.default_rng(seed)
        phone = rng.integers(2, size=rows)
        table = np.broadcast_to(means, (2, np.shape(means)[-1]))
        arm = rng.integers(table.shape[1], size=rows)
        device = np.array(["desk", "phone"])[phone]
        return pd.DataFrame({"arm": arm, "reward": 1 * (rng.random(rows) < table[phone, arm]), "device": device})

    return make


@pytest.fixture(scope="session")
def uneven_log():
    """Makes a log of clicks on arms that were shown in these shares, with the propensities in `p`."""

    def make(means, shares, rows, seed=0):
        rng = np.random.default_rng(seed)
        arm = rng.choice(len(means), rows, p=shares)
        clicks = 1 * (rng.random(rows) < np.take(means, arm))
        return pd.DataFrame({"arm": arm, "reward": clicks, "p": np.take(shares, arm)})

    return make
