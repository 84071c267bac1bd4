"""The phases of a step. The Mesa model and the engine call the same ones, in the same order."""

from typing import Any

from numpy.random import Generator

from bandit_abm.metrics import Seat, score
from bandit_abm.primitives import aside, chosen_arm, copy_and_max
from bandit_abm.spec.fields import Floats, Ints, State
from bandit_abm.world.arms import Arms
from bandit_abm.world.collisions import Collisions
from bandit_abm.world.contacts import Contacts
from bandit_abm.world.drift import Drift
from bandit_abm.world.late import Mailbox


class World:
    """One run: all that stands between the agents and the arms."""

    seats: State[list[Seat]]
    choices_rng: State[Generator]
    rewards_rng: State[Generator]
    arms_rng: State[Generator]

    means: State[Floats]  # as they were when this step's pulls were made
    best_mean: State[float]
    means_move: State[bool]
    lowest_reward: State[float]
    highest_reward: State[float]
    crowd: State[Ints]

    colliding: State[bool]
    networked: State[bool]
    mailed: State[bool]  # results are late, or go to neighbours too
    collisions: State[Collisions]
    contacts: State[Contacts]
    mailbox: State[Mailbox]

    def draw(self, arms: Arms) -> None:
        if arms.draws_means:
            arms.draw(self.arms_rng)

    def start(self, agent: Any) -> None:
        agent.before_start()
        agent.start(self.choices_rng)

    def ask(self, agent: Any, seat: Seat, t: int) -> None:
        agent.t = t
        agent.before_choosing()
        agent.arm = seat.arm = chosen_arm(agent, agent.choose(self.choices_rng))

    def pay(self, arms: Arms, t: int) -> None:
        """Pay each pull, and score it unless collisions may still change it."""
        if self.means_move or t == 1:
            self.best_mean = copy_and_max(arms.means, self.means)
        for seat in self.seats:
            arm = seat.arm
            seat.reward = reward = float(arms.pay(arm, self.rewards_rng))
            if not self.lowest_reward <= reward <= self.highest_reward:
                raise ValueError("the arms paid a reward that is not finite, or is outside their family's range.")
            if not self.colliding:
                shortfall = self.best_mean - self.means[arm]
                score(seat, shortfall == 0, shortfall)

    def settle(self, t: int) -> None:
        """Apply collisions, and send the results on their way."""
        if self.colliding or len(self.seats) > 1:
            self.count_crowds()
        if self.colliding:
            if self.means_move or t == 1:
                self.collisions.assign(self.means, len(self.seats))
            self.collisions.settle(self.seats, self.means, self.crowd, self.rewards_rng)
        if self.mailed:
            self.mailbox.post(self.seats, t)

    def count_crowds(self) -> None:
        for seat in self.seats:
            self.crowd[seat.arm] = 0
        for seat in self.seats:
            self.crowd[seat.arm] += 1
        for seat in self.seats:
            seat.collided = 1.0 if self.crowd[seat.arm] > 1 else 0.0
            seat.total_collided += seat.collided

    def inform(self, agent: Any, seat: Seat) -> None:
        agent.before_learning()
        if self.mailed:
            self.deliver(agent, seat.index)
        else:
            agent.reward = reward = seat.reward
            agent.learn(seat.arm, reward)

    @aside
    def deliver(self, agent: Any, index: int) -> None:
        """Give an agent its own results that are due, each followed by its neighbours' of that step."""
        mail, contacts = self.mailbox, self.contacts
        if self.networked:
            contacts.count_choices(index, mail.arms, mail.latest, agent.neighbor_counts)
        at = mail.due_from
        for _ in range(mail.due_steps):
            agent.reward = mail.rewards[at + index]
            agent.learn(mail.arms[at + index], agent.reward)
            if self.networked:
                for link in contacts.links(index):
                    other = at + contacts.seen[link]
                    agent.observe(mail.arms[other], mail.rewards[other])
            at = mail.after(at, len(self.seats))

    def move(self, arms: Arms, drift: Drift, t: int) -> None:
        drift.move(arms, t, self.arms_rng)
