"""Lays out the memory that `births` works in, for a block of runs with evolution."""

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.kernels.state import Cradle
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.job import Job
from bandit_abm.spec.parts import Part
from bandit_abm.world import streams
from bandit_abm.world.evolution.traits import Trait, as_row


def cradle_of(job: Job) -> Part:
    config = job.config
    return Part.of(Cradle, 0, turnover=config.evolution, last_id=config.num_agents)


class Nursery:
    """Gives each seat its home and its first heir. `arrays` are for the stage."""

    def __init__(self, job: Job, runs: range, cradle: Template, agents: list[Template], seats: Records) -> None:
        config, shape = job.config, (len(runs), job.config.num_agents)
        index, size = np.arange(shape[0] * shape[1]).reshape(shape), max(agent.size for agent in agents)
        self.homes = scratch.aligned(index.size * size).reshape(*shape, size)
        for name in ("home", "agent"):
            seats.set(name, self.homes.ctypes.data + 8 * size * index)
        seats.set("heir_kind", seats["kind"])

        width = max(map(len, config.traits))
        self.traits, heirs = (scratch.aligned(index.size * width).view(float).reshape(*shape, width) for _ in range(2))
        for group, span in enumerate(config.spans.values()):
            for i, values in enumerate(as_row(config.traits[group], config.drawn_parameters(group, job.seed, runs))):
                heirs[:, span.start : span.stop, i] = values
        rooms = np.zeros((*shape, 2 * max(len(agent.arrays) for agent in agents)), np.int64)
        for name, array in (("traits", self.traits), ("heir_traits", heirs), ("rooms", rooms)):
            seats.point(name, array, index * array.shape[2], array.shape[2])

        self.ledger = np.zeros((len(runs), len(agents), scratch.WIDTH))
        self.cradles = Records(cradle, len(runs))
        self.cradles.point("ledger", self.ledger, index[:, 0] // shape[1] * self.ledger[0].size, *self.ledger.shape[1:])
        self.cradles.set_inside("turnover", "rng", streams.states(job.seed, streams.BIRTHS, runs, 1)[:, 0])
        self.arrays = moulds_of(agents, config.traits) | {
            "cradles": self.cradles.addresses,
            "costs": np.array([group.cost for group in config.population.groups]),
            "watchers": np.array(config.watchers, np.int64),
            "first_traits": np.cumsum([0, *map(len, config.traits)]),
            "dead": np.zeros(config.num_agents, np.int64),
            "kept_counts": np.zeros(config.num_arms),
            "group_tally": np.zeros(config.num_arms, np.int64),
            "zeros": np.zeros(scratch.WIDTH),
            "totals": np.zeros(scratch.WIDTH),
        }


def moulds_of(agents: list[Template], traits: list[list[Trait]]) -> dict[str, np.ndarray]:
    """For each group, where its template is, and which of its words a birth must fill in. See `stage.ROW`."""
    moulds = []
    offsets: list[int] = []
    for agent, own in zip(agents, traits, strict=True):
        places = [(agent.start_of(name) + (arm or 0)) * (-1 if is_whole else 1) for name, arm, is_whole in own]
        ends = len(offsets) + np.cumsum([0, len(agent.pointers), len(agent.arrays), len(places)])
        offsets += agent.pointers + agent.arrays + places
        fields = (agent.layout.slots[name].offset for name in ("neighbor_counts", "world_seat"))
        moulds.append([agent.row.ctypes.data, agent.size, *fields, *ends])
    return {"moulds": np.array(moulds, np.int64), "offsets": np.array(offsets, np.int64)}
