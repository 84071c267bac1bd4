import gc
import pickle
import warnings

import mesa
import numpy as np
import pandas as pd
import pytest

from bandit_abm import BanditAgent, GreedyAgent, InputError, Population, State, TestbedModel, UCBAgent, compare
from bandit_abm.cli import app
from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.verify.runs import RunCheck
from bandit_abm.experiments.compare import plan
from bandit_abm.world.seat import Seat

MIXED = (
    "4*epsilon_greedy(epsilon=uniform(0, 1), initial_value=uniform(0, 1), watches=False, cost=0.05)"
    " + 4*copier(success_bias=each([0, 2])) + 2*ucb"
)
BUSY = "turnover(rate=0.2, mutation=0.3)"


class InPython(TestbedModel):
    pass


class ChroniclerAgent(BanditAgent):
    """Its array grows as it lives, and it goes by its neighbours' signals."""

    arms_known: int = 2
    diary: State[np.ndarray]
    heard: State[float]

    def start(self, rng):
        self.diary = np.zeros(1)

    def choose(self, rng):
        self.diary = np.append(self.diary, self.reward)
        self.signal = self.diary.sum()
        return int(rng.random() * self.arms_known)

    def observe(self, arm, reward):
        self.heard += self.neighbor_signals[self.sender] + self.neighbor_counts[arm]


@pytest.mark.parametrize(
    "world",
    [
        {"network": "scale_free", "placement": "hubs", "evolution": "turnover(rate=0.2, mutation=0.3, local=True)"},
        {"network": "cycle", "evolution": BUSY, "delay": 2, "batch": 2, "collisions": "lottery", "num_arms": 3},
    ],
)
def test_the_engine_gives_the_numbers_of_the_model(world):
    size = {"runs": 3, "steps": 40, "measure_from": 15, "keep_agents": True}
    compiled, plain = (compare(MIXED, **size, **world, model=model) for model in (TestbedModel, InPython))
    assert compiled.agents.born.max() > 30
    for name in ("runs", "curves", "pulls", "traits", "agents"):
        pd.testing.assert_frame_equal(getattr(compiled, name), getattr(plain, name), check_dtype=False, atol=1e-7)


def test_a_users_rule_evolves_compiled_and_births_take_no_memory():
    population = "3*chronicler(arms_known=uniform(1, 9)) + 3*ucb"
    (job,) = plan(population, 1, 4000, evolution=BUSY, network="cycle", delay=1).values()
    verdict = RunCheck(job).verdict()
    assert verdict.objection is None
    block = Block(Program(job, verdict.findings).load(), range(1))
    block.play(1, 4000)
    assert block.seats["agent_id"].min() > 4000 and scratch.kept_bytes(block.scratch) < 20_000


def test_the_dead_leave_the_models_memory(played):
    def seats():
        gc.collect()
        return sum(type(thing) is Seat for thing in gc.get_objects())

    world = {"network": "cycle", "evolution": "turnover(rate=0.5, local=True)", "collect_agents": False}
    model = played(2, population="10*greedy", **world)
    before = seats()
    played(50, model)
    assert model.agent_id_counter > 200 and seats() <= before + 10


def test_a_newborn_starts_afresh_and_neighbours_still_see_the_dead(played):
    model = TestbedModel(population="3*random", network="complete", evolution="turnover(rate=1)", rng=0)
    dead = {agent.cell: agent for agent in model.agents}
    played(1, model)
    assert [agent.unique_id for agent in model.agents] == [4, 5, 6]
    for agent in model.agents:
        seen = [dead[cell] for cell in agent.cell.connections.values()]
        assert (agent.arm, agent.total_reward, agent.counts.sum()) == (-1, 0, 0)
        assert list(agent.neighbor_arms) == [other.arm for other in seen]
        assert list(agent.neighbor_rewards) == [other.reward for other in seen]
        assert list(agent.neighbor_counts) == list(np.bincount(agent.neighbor_arms, minlength=10))
    newborns = list(model.agents)
    played(1, model)
    assert [agent.t for agent in newborns] == [1, 1, 1]


def test_late_results_of_the_dead_reach_neighbours_and_not_the_newborn(played):
    model = played(1, population="3*random", network="complete", evolution="turnover(rate=1)", delay=1)
    newborns = list(model.agents)
    played(1, model)
    assert [agent.counts.sum() for agent in newborns] == [2, 2, 2]


def test_a_cost_decides_between_equals_and_a_group_may_die_out():
    population = "5*ucb(cost=0.25, label='dear') + 5*ucb(label='cheap')"
    world = {"arms": "gaussian([1, 1], sd=0)", "evolution": "turnover(rate=1, rivals=200, mutation=0)"}
    with warnings.catch_warnings(action="error"):
        result = compare({"mixed": population, "costly": "10*ucb(cost=0.5)"}, 20, 4, **world)
        text = repr(result)
    assert result.ranking == ["mixed", "costly"] and "mixed: cheap took over." in text
    rows = result.summary.query("population == 'mixed'").set_index("group")
    assert list(rows.share) == [1, 1 / 8, 7 / 8] and list(rows.fitness) == [1 - 0.25 / 8, 0.75, 1]
    assert list(rows.regret.isna()) == [False, True, True]
    assert result.differences().difference[0] == 0.5 - 0.25 / 8
    assert result.curves.query("group == 'dear'").fitness.isna().tolist() == [False, True, True, True]


def test_the_command_s_log_axis_reaches_the_figure_of_shares(tmp_path):
    words = ["compare", "3*greedy + 3*ucb", "--runs", "2", "--steps", "30", "--evolution", "turnover", "--out"]
    app([*words, str(tmp_path / "plain")], standalone_mode=False)
    app([*words, str(tmp_path / "log"), "--logx"], standalone_mode=False)
    assert (tmp_path / "plain/groups.png").read_bytes() != (tmp_path / "log/groups.png").read_bytes()


def test_the_command_saves_what_evolved(tmp_path):
    words = ["compare", "3*epsilon_greedy(epsilon=uniform(0, 1)) + 3*ucb(cost=99)", "--runs", "2", "--steps", "30"]
    app(
        [*words, "--evolution", "turnover(rate=1, rivals=99, mutation=0)", "--out", str(tmp_path)],
        standalone_mode=False,
    )
    assert {"groups.png", "traits.png", "traits.csv"} <= {file.name for file in tmp_path.iterdir()}
    assert pd.read_csv(tmp_path / "curves.csv").share.min() == 0


@pytest.mark.mesas_batch_run
def test_batch_run_collects_shares():
    arguments = {"population": "2*ucb + 2*greedy", "evolution": ["turnover(rate=0)", BUSY], "horizon": 5}
    rows = pd.DataFrame(mesa.batch_run(TestbedModel, arguments, rng=[0], display_progress=False))
    assert (rows["share[ucb]"] + rows["share[greedy]"] == 1).all()
    newest = rows.groupby("evolution").AgentID.max()
    assert newest["turnover(rate=0)"] == 4 < newest[BUSY]


def test_an_agent_made_by_hand_has_children(played):
    model = TestbedModel(population="5*greedy(cost=99)", evolution="turnover(rate=1, rivals=99, mutation=0)", rng=0)
    UCBAgent(model, c=0.5, group="invaders")
    played(1, model)
    assert {(agent.group, agent.c) for agent in model.agents} == {("invaders", 0.5)} and len(model.agents) == 6


def test_a_pickled_model_evolves_alike(played):
    model = played(5, population=MIXED, network="cycle", evolution=BUSY)
    twin = played(10, pickle.loads(pickle.dumps(model)))
    assert twin.measures["avg_regret"] == played(10, model).measures["avg_regret"]


def test_a_cost_is_kept_in_a_populations_text_unless_the_rule_has_its_own():
    class ThriftyAgent(GreedyAgent):
        cost: float = 0

    again = Population.parse(Population.parse("ucb(cost=0.1) + ucb(cost=0.2, label='b')").resized(4).text)
    assert [(group.label, group.cost) for group in again.groups] == [("ucb(cost=0.1)", 0.1), ("b", 0.2)]
    assert TestbedModel(population="thrifty(cost=3)").agents.get("cost") == [3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evolution": "turnover(rate=1.5)"}, "rate must be less than or equal to 1"),
        ({"evolution": "turnover(local=True)"}, "needs a network"),
        ({"evolution": "turnovr"}, "Did you mean 'turnover'"),
        ({"population": "ucb(cost=0.1)"}, "no effect without evolution"),
        ({"population": "ucb(cost='high')", "evolution": "turnover"}, "cost must be a finite number"),
        ({"placement": "hubs"}, "no effect without a network"),
        ({"placement": "hub", "network": "cycle"}, "Did you mean 'hubs'"),
        ({"drift": "redraw(every=5, chance=0.1)"}, "not both"),
        ({"population": "ucb(c=each([]))"}, "needs a list of values"),
        ({"population": "ucb(c=each([1, -1]))"}, "c must be greater"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(**arguments)


def test_a_group_with_no_agents_is_left_out_unless_a_mutant_may_join_it(assert_twins):
    result = compare(["0*copier + 4*ucb", "4*ucb"], 3, 20)
    assert list(result.summary.group) == ["all", "all"] and result.summary.regret.nunique() == 1
    result = compare("0*greedy + 4*ucb", 3, 20, evolution="turnover(rate=0.5, mutation=1)", keep_agents=True)
    assert_twins(result, run=2)
    shares = list(result.curves.query("group == 'greedy'").share)
    assert shares[0] == 0 < shares[-1]


def test_values_that_no_agent_would_get_are_refused_unless_a_mutant_may():
    population = "epsilon_greedy(epsilon=each([0, 0.1]))"
    with pytest.raises(InputError, match=r"has 2 values, for 1 agent\. Write 2\*epsilon_greedy"):
        TestbedModel(population=population)
    assert TestbedModel(population=population, evolution="turnover").agents.get("epsilon") == [0]
