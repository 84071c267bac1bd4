"""Games: arms whose means depend on what the other agents chose, and the payment that goes with them."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import BadAnswerError, InputError, counted
from bandit_abm.measures.base import measure
from bandit_abm.spec.fields import NonNegative, PerArm, Positive, Probability, State, derived
from bandit_abm.spec.fingerprint import fingerprint
from bandit_abm.spec.notation import Spec, blaming
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.spec.registry import is_builtin, users_members, watched
from bandit_abm.world.arms.base import Arms, GaussianArms
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Seat

NEARLY = 1e-9
MOST_CASES = 1024
MOST_EXPONENT = 600
RUNS, SAMPLES, SAMPLED_WORK = 8, (40, 400), 2_000_000  # of random play, before a job
OURS = ("choices", "_crowd", "_player", "_is_personal")
MUST_NOT_CHANGE = "It must change nothing, since it is not called for every pull. Make changes in a Drift."


@watched
class GamePayment(Payment):
    """Each agent meets all the others, and is scored against its best reply to them.

    Agents in the same case face the same means, so a step works them out once for each case.
    """

    others: State[PerArm]
    cases: State[np.ndarray]  # that are known, each in the row of its last bits
    known: State[np.ndarray]  # the mean of the case's arm, and its gap to the best reply
    first_case: State[int]  # of this step, so that earlier steps' are not taken for it

    def survey(self, arms: Any, num_agents: int, t: int) -> None:
        self.has_moved = True

    def match(self, num_agents: int, rng: Generator) -> None:
        """Settle who meets whom in this step."""

    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        return seats[i].arm

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = arms._crowd
        self.others[seats[i].arm] -= 1.0

    def means_for(self, seats: Sequence[Seat], i: int, arms: Any) -> np.ndarray:
        self.count_others(seats, i, arms)
        arms._player, arms._is_personal = seats[i].place, False
        return np.asarray(arms.means_given(self.others))

    def pay(self, seats: Sequence[Seat], arms: Any, rng: Generator) -> None:
        arms.note_choices(seats)
        self.match(len(seats), rng)
        self.first_case += max(len(self.others) ** 2, len(seats))
        for i in range(len(seats)):
            seat, case = seats[i], self.first_case + self.case_of(seats, i)
            arm, row = seat.arm, case & (len(self.cases) - 1)
            if self.cases[row] != case:
                self.work_out(self.means_for(seats, i, arms), arm, row)
                self.cases[row] = -1 if arms._is_personal else case
            own, arms.means[arm] = arms.means[arm], self.known[row, 0]
            seat.reward, seat.collided = self.draw(arms, arm, rng), 1.0 if arms._crowd[arm] > 1 else 0.0
            arms.means[arm], gap = own, float(self.known[row, 1])
            seat.score(gap == 0, gap)

    def work_out(self, means: np.ndarray, arm: int, row: int) -> None:
        if len(means) != len(self.others):
            raise BadAnswerError(f"means_given returned {len(means)} means, and there are {len(self.others)} arms.")
        best, worst = float(means.max()), float(means.min())
        if not self.lowest_reward <= worst <= best <= self.highest_reward:
            raise BadAnswerError(f"means_given returned {means}, which is not finite, or outside the family's range.")
        gap = best - float(means[arm])
        self.known[row, 0], self.known[row, 1] = means[arm], 0.0 if gap < NEARLY * max(best, -worst) else gap


@watched
class NeighborsPayment(GamePayment):
    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        return i

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = 0.0
        for other in seats[i].neighbors.who_pulled(seats[i]):
            self.others[other.arm] += 1.0


@watched
class PairsPayment(GamePayment):
    partners: State[np.ndarray] = np.zeros(0, int)

    def match(self, num_agents: int, rng: Generator) -> None:
        if len(self.partners) != num_agents:
            self.partners = np.zeros(num_agents, np.int64)
        waiting, left = np.arange(num_agents), num_agents
        if left % 2:  # one is left over, and meets any other
            one, left = int(rng.random() * left), left - 1
            waiting[one] = left
            self.partners[one] = waiting[int(rng.random() * left)]
        while left > 0:
            one, at = waiting[left - 1], int(rng.random() * (left - 1))
            other, waiting[at], left = waiting[at], waiting[left - 2], left - 2
            self.partners[one], self.partners[other] = other, one

    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        return seats[i].arm * len(self.others) + seats[self.partners[i]].arm

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = 0.0
        self.others[seats[self.partners[i]].arm] = 1.0 if len(seats) > 1 else 0.0


PAYMENTS = {"all": GamePayment, "neighbors": NeighborsPayment, "pairs": PairsPayment}


class GameArms(Arms, abstract=True):
    """Subclass it, and define `means_given`. With `BernoulliArms` as a second parent, a pull pays 0 or 1.

    `names` names the arms. Where players differ, `means_given` may read `self.player` and `self.choices`.
    """

    means: State[PerArm]  # while a pull is paid, its own arm's is the one that it faces
    noise: NonNegative = 0
    among: Literal["all", "neighbors", "pairs"] = "all"
    choices: State[np.ndarray] = np.zeros(0, int)  # each player's arm in this step, or -1
    _player: State[int]
    _is_personal: State[bool]  # whether the latest means depended on the player
    _parent_pays: State[bool]

    def means_given(self, others: np.ndarray) -> np.ndarray:
        """Each arm's mean for one agent. `others` has, for each arm, how many of those it meets pulled it."""
        raise NotImplementedError

    def draw(self, rng: Generator) -> None:
        """Set what differs from run to run."""

    def pay(self, arm: int, rng: Generator) -> float:
        if self._parent_pays:
            return super().pay(arm, rng)
        return self.means[arm] + self.noise * rng.standard_normal() if self.noise > 0 else self.means[arm]

    @derived
    def player(self) -> int:
        """The number of the agent in question, from 0 in the population's order."""
        self._is_personal = True
        return self._player

    def note_choices(self, seats: Sequence[Seat]) -> None:
        if len(seats) > 0 and seats[len(seats) - 1].place >= len(self.choices):
            self.choices = np.zeros(seats[len(seats) - 1].place + 1, np.int64)
        if len(seats) < len(self.choices):
            self.choices[:] = -1
        self._crowd[:] = 0.0
        for seat in seats:
            self.choices[seat.place] = seat.arm
            self._crowd[seat.arm] += 1.0

    def note_crowd(self, seats: Sequence[Seat]) -> None:
        """It is known before anyone is paid."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "among" and vars(self).get(name, value) != value:
            raise InputError("among cannot change during a run. Give it to a new model.")
        object.__setattr__(self, name, value)

    @classmethod
    def plan(cls, spec: Spec, num_arms: int | None, mean_reward: float, std_dev: float) -> tuple[Part, Payout]:
        with blaming(cls.notation_name):
            values = cls.starting_values(spec)
        if (count := len(values["names"])) and num_arms not in (None, count):
            raise InputError(f"num_arms={num_arms} contradicts the {count} arms of {spec}. Leave num_arms out.")
        if std_dev != 1 and not issubclass(cls, GaussianArms):
            raise InputError(f"std_dev has no effect on a game. Write {cls.notation_name}(noise={std_dev:g}).")
        part, payout = super().plan(spec, count or num_arms, mean_reward, std_dev)
        part.values["_crowd"] = np.zeros(payout.num_arms)
        return part, replace(payout, is_game=True)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, parent_pays = spec.parameters, super().pay is not Arms.pay
        is_plain = cls.pay is GameArms.pay and not parent_pays
        if values["noise"] and (parent_pays or not (is_plain or {"noise", "pay"} & users_members(cls)[1])):
            raise InputError("noise has no effect, since the class or its other parent has a pay of its own.")
        family = cls.family or ("gaussian" if is_plain else None)
        own = {"family": family, "draws_means": True, "means": None, "_parent_pays": parent_pays}
        names = checked_names(values.get("names", cls.names) or ())
        return values | own | {"names": names} | ({} if parent_pays else {"sd": values["noise"]})

    @classmethod
    def plan_players(cls, arms: Part, payout: Payout, count: int, wiring: Wiring | None, drift: Spec | None) -> Payout:
        among = arms.values["among"]
        if count < 2:
            raise InputError(f"{payout.text} is a game, and needs two agents or more. Write a count, as in 2*ucb.")
        if among == "neighbors" and not wiring:
            raise InputError("among='neighbors' needs a network. Add one, such as network='cycle'.")
        if drift:
            check_drift(drift, cls, payout.text)
        arms.values["choices"] = np.full(count, -1)
        met = np.full(count, 1 if among == "pairs" else count - 1)
        if wiring and among == "neighbors":
            met = np.diff(wiring.graph(0, 0)[1]["starts"])[wiring.places(0, range(1))[0]]
        means = random_play(arms, payout, met)
        noise = np.hypot(payout.noise, means.std()) if payout.family == "gaussian" else payout.noise
        centre = float(means.mean())
        sd = np.sqrt(centre * (1 - centre) / payout.trials) if payout.family == "bernoulli" else noise.mean()
        return replace(payout, noise=noise, scale=lambda: (centre, float(sd or means.std()) or 1.0))

    @classmethod
    def plan_payment(cls, arms: Part, payout: Payout, collisions: str | None) -> Part:
        if collisions:
            raise InputError("collisions cannot be used with a game, whose means_given says what a shared arm pays.")
        rows = min(MOST_CASES, 1 << (payout.num_arms**2).bit_length())
        return PAYMENTS[arms.values["among"]].plan(payout, cases=np.zeros(rows, int), known=np.zeros((rows, 2)))


class MatrixArms(GameArms):
    """A symmetric game. An arm's mean is the entry of `payoffs` in its row and the other's column.

    That is averaged over those it meets, and is 0 if it meets nobody.
    """

    payoffs: np.ndarray = ((3, 0), (5, 1))  # type: ignore[assignment]
    names: list[str] | None = None  # type: ignore[assignment]

    def means_given(self, others: np.ndarray) -> np.ndarray:
        return (self.payoffs * others).sum(-1) / max(others.sum(), 1.0)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, payoffs = super().starting_values(spec), np.array(spec.parameters["payoffs"], float)
        if payoffs.ndim != 2 or len(payoffs) != payoffs.shape[1] or not payoffs.size:
            shape = " by ".join(map(str, payoffs.shape)) if payoffs.ndim > 1 else "a single row"
            raise InputError(f"payoffs must be square, such as [[3, 0], [5, 1]], and this is {shape}.")
        if len(names := values["names"] or tuple(map(str, range(len(payoffs))))) != len(payoffs):
            raise InputError(f"there are {counted(len(names), 'name')} for {counted(len(payoffs), 'row')}.")
        return values | {"payoffs": payoffs, "names": names}


class CongestionArms(GameArms):
    """An arm pays its given mean, minus `cost` times the share of those it meets who are on it.

    A negative cost rewards company.
    """

    means: PerArm = (1, 0.8, 0.5)
    cost: float = 1

    def means_given(self, others: np.ndarray) -> np.ndarray:
        return self.means - self.cost * others / max(others.sum(), 1.0)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        given = Arms.starting_values(spec)
        return super().starting_values(spec) | {name: given[name] for name in ("means", "names") if name in given}


class ElFarolArms(GameArms):
    """Arthur's (1994) bar. `stay` pays 0, and `go` pays 1 or, if the bar is crowded, -1.

    It is crowded if those who go are more than the share `capacity` of the agent and those it meets.
    """

    names = ("stay", "go")

    capacity: Probability = 0.6

    def means_given(self, others: np.ndarray) -> np.ndarray:
        has_room = (others[1] + 1) / (others[0] + others[1] + 1) <= self.capacity + NEARLY
        return np.array([0.0, 1.0 if has_room else -1.0])

    @measure(is_share=True, is_percent=True)
    def attendance(self) -> float:
        return self._crowd[1] / max(self._crowd[0] + self._crowd[1], 1.0)


class PricingArms(GameArms):
    """Sellers who each pick one of the `prices`, and face logit demand.

    The price p pays (p - `cost`) w(p) / (1 + w(p) + the sum of w over its rivals' prices), where
    w(p) = exp((`quality` - p) / `differentiation`).
    """

    prices: np.ndarray = (1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0)  # type: ignore[assignment]
    quality: float = 2
    cost: float = 1
    differentiation: Positive = 0.25

    def means_given(self, others: np.ndarray) -> np.ndarray:
        appeal = np.exp((self.quality - self.prices) / self.differentiation)
        return (self.prices - self.cost) * (appeal / (appeal + (1 + (appeal * others).sum())))

    @measure
    def price(self) -> float:
        sellers = self._crowd.sum()
        return (self.prices * self._crowd).sum() / sellers if sellers else np.nan

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, prices = super().starting_values(spec), np.array(spec.parameters["prices"], float)
        if prices.ndim != 1 or not 0 < len(prices) == len(set(prices.tolist())):
            raise InputError("prices must be a list of different numbers, such as [1.4, 1.7, 2.0].")
        if values["quality"] - prices.min() > MOST_EXPONENT * values["differentiation"]:
            raise InputError("differentiation is so small, beside quality minus the lowest price, that w overflows.")
        return values | {"prices": prices, "names": tuple(f"{price:.12g}" for price in prices)}


def checked_names(names: Any) -> tuple[str, ...]:
    is_text = isinstance(names, list | tuple) and all(isinstance(name, str) and name.strip() for name in names)
    if not is_text or len(set(names)) < len(names):
        raise InputError(f"names must be different texts, such as ('buy', 'sell'), not {names!r:.60}.")
    return tuple(names)


def check_drift(drift: Spec, game: type, text: str) -> None:
    if is_builtin(drift.cls.move):
        raise InputError(f"{drift} cannot be used with a game. Write a Drift that changes the game's own fields.")
    reads_means = issubclass(game, CongestionArms) or "means" in users_members(game)[1]
    if "means" in users_members(drift.cls)[1] and not reads_means:
        raise InputError(f"{drift} uses means, which {text} works out anew for each pull. Change its own fields.")


def random_play(part: Part, payout: Payout, met: np.ndarray) -> np.ndarray:
    """The means that agents face when all play at random, where each player meets `met` others.

    It also tries `means_given` with everyone on one arm, and refuses one that is unfit.
    """
    rng, k, n, found = np.random.default_rng(0), payout.num_arms, len(met), []
    samples = np.clip(SAMPLED_WORK // (n + k * k), *SAMPLES) // RUNS
    for run in range(RUNS):
        arms = part.build(Commons())
        arms.draw(rng)
        before = {name: copy.deepcopy(value) for name, value in vars(arms).items() if name not in OURS}
        for player, choices in zip(rng.integers(n, size=samples), rng.integers(k, size=(samples, n)), strict=True):
            found.append(tried(arms, payout, int(player), choices, met[player]))
        tried(arms, payout, 0, np.full(n, run % k), met[0])
        for name, value in vars(arms).items() if not is_builtin(part.cls) else ():
            if name not in OURS and (name not in before or fingerprint(value) != fingerprint(before[name])):
                raise InputError(f"{part.cls.__name__}.means_given changes {name}. {MUST_NOT_CHANGE}")
    return np.array(found)


def tried(arms: Any, payout: Payout, player: int, choices: np.ndarray, met: int) -> np.ndarray:
    k, name = payout.num_arms, f"{type(arms).__name__}.means_given"
    others = np.bincount(choices.take(range(player + 1, player + 1 + met), mode="wrap"), minlength=k).astype(float)
    arms._player, arms.choices[:], arms._crowd[:] = player, choices, np.bincount(choices, minlength=k)
    with np.errstate(all="ignore"):
        means = np.array(answer := arms.means_given(given := others.copy()))
    if means.ndim != 1 or means.dtype.kind not in "biuf":
        raise InputError(f"{name} must return a mean for each arm, not {answer!r:.60}.")
    if len(means) != k:
        remedy = "Give the class a name for each arm, as in names = ('buy', 'sell'), or give num_arms."
        raise InputError(f"{name} returns {counted(len(means), 'mean')}, and there are {k} arms. {remedy}")
    if not np.isfinite(means).all():
        raise InputError(f"{name} returns {means} for others={others}. Each mean must be finite, and not NaN.")
    if payout.family == "bernoulli" and not 0 <= means.min() <= means.max() <= 1:
        raise InputError(f"{name} returns {means} for others={others}. A Bernoulli mean must be between 0 and 1.")
    if (given != others).any() or (arms.choices != choices).any():
        raise InputError(f"{name} changes {'others' if (given != others).any() else 'choices'}. {MUST_NOT_CHANGE}")
    return means
