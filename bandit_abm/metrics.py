"""What is measured. The model and the engine both measure with these functions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(slots=True)
class Seat:
    """One agent's latest pull and running totals, as the world sees them."""

    arm: int = -1
    reward: float = 0.0
    optimal: float = 0.0
    collided: float = 0.0
    regret: float = 0.0
    total_reward: float = 0.0
    total_optimal: float = 0.0
    total_collided: float = 0.0


def score(seat: Seat, optimal: bool, shortfall: float) -> None:
    """Add a paid pull to the seat's totals. `shortfall` comes from true means, never from rewards."""
    seat.optimal = 1.0 if optimal else 0.0
    seat.regret += shortfall
    seat.total_reward += seat.reward
    seat.total_optimal += seat.optimal


def totals(seats: Sequence[Seat]) -> tuple[float, float, float, float]:
    """Reward, optimal pulls, regret and total reward, each summed over `seats`."""
    reward = optimal = regret = total_reward = 0.0
    for seat in seats:
        reward += seat.reward
        optimal += seat.optimal
        regret += seat.regret
        total_reward += seat.total_reward
    return reward, optimal, regret, total_reward


def crowding(seats: Sequence[Seat], tally: list[int]) -> tuple[float, float]:
    """How many of `seats` are on their most pulled arm, and how many share an arm with anyone.

    `tally` is a zero for each arm, and is left so.
    """
    most, collided = 0, 0.0
    for seat in seats:
        tally[seat.arm] += 1
        most = max(most, tally[seat.arm])
        collided += seat.collided
    for seat in seats:
        tally[seat.arm] = 0
    return float(most), collided


def inequality(total_rewards: np.ndarray) -> np.ndarray:
    """The Gini coefficient along the last axis. Dividing by absolute totals keeps it in 0..1 with losses."""
    n = total_rewards.shape[-1]
    ranked = np.sort(total_rewards)
    gaps = ((ranked - ranked[..., :1]) * np.arange(1 - n, n, 2)).sum(-1)
    return gaps / np.maximum(n * np.abs(ranked).sum(-1), np.finfo(float).tiny)
