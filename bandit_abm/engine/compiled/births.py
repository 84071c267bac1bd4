"""Lays out the memory that evolution's kernel works in."""

from typing import Any

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.kernels.state import Breeder
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.job import Job
from bandit_abm.spec.parts import Part
from bandit_abm.world import streams
from bandit_abm.world.evolution.traits import Trait, as_row


def breeder_of(job: Job, agents: list[Template]) -> Part:
    config, traits = job.config, sum(map(len, job.config.traits))
    values: dict[str, Any] = {
        "home_bytes": 8 * max(agent.size for agent in agents),
        "costs": np.array([group.cost for group in config.population.groups]),
        "watchers": np.array(config.watchers, np.int64),
        "first_traits": np.cumsum([0, *map(len, config.traits)]),
        "traits": np.zeros((2, len(job.kept_steps), traits)),
        "dead": np.zeros(config.num_agents, np.int64),
        "kept_counts": np.zeros(config.num_arms),
        "starters": np.zeros(len(agents), np.int64),
    }
    return Part.of(Breeder, 0, **values, **templates_of(agents, config.traits))


def templates_of(agents: list[Template], traits: list[list[Trait]]) -> dict[str, np.ndarray]:
    """For each group, where its template is, and which of its words a birth must fill in."""
    templates = []
    offsets: list[int] = []
    for agent, own in zip(agents, traits, strict=True):
        places = [(agent.start_of(name) + (arm or 0)) * (-1 if is_whole else 1) for name, arm, is_whole in own]
        ends = len(offsets) + np.cumsum([0, len(agent.pointers), len(agent.arrays), len(places)])
        offsets += agent.pointers + agent.arrays + places
        fields = (agent.layout.slots[name].offset for name in ("neighbor_counts", "world_seat"))
        templates.append([agent.row.ctypes.data, agent.size, *fields, *ends])
    return {"templates": np.array(templates, np.int64), "offsets": np.array(offsets, np.int64)}


def prepare_births(job: Job, runs: range, seats: Records, breeder: Records, turnovers: Records) -> np.ndarray:
    """Give each seat a home for its agents, and its first heir. Returns the homes."""
    config, size = job.config, breeder["home_bytes"].item() // 8
    homes = scratch.aligned(seats.addresses.size * size).reshape(*seats.addresses.shape, size)
    for name in ("lineage.home", "agent"):
        seats.set(name, homes.ctypes.data + 8 * size * np.arange(seats.addresses.size).reshape(homes.shape[:2]))
    seats.set("lineage.heir_kind", seats["group_number"])
    for group, span in enumerate(config.spans.values()):
        for i, values in enumerate(as_row(config.traits[group], config.drawn_parameters(group, job.seed, runs))):
            seats["lineage.heir_traits"][:, span.start : span.stop, i] = values
    turnovers.set("rng", streams.states(job.seed, streams.BIRTHS, runs, 1)[:, 0])
    breeder.point("turnovers", turnovers.addresses)
    breeder.point("last_ids", np.full(len(runs), config.num_agents))
    return homes
