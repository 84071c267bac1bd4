"""What a user writes in a class is never ignored."""

import pytest

from bandit_abm import Arms, BanditAgent, EpsilonGreedyAgent, GaussianArms, InputError, State, TestbedModel, UCBAgent


def zero(self, rng):
    return 0


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (BanditAgent, {}, "must define choose"),
        (BanditAgent, {"chose": zero}, "Did you mean 'choose'"),
        (UCBAgent, {"Choose": zero}, "Did you mean 'choose'"),
        (UCBAgent, {"select_arm": zero}, "would never be called"),
        (UCBAgent, {"update": lambda self, arm, reward: None}, "would never be called"),
        (UCBAgent, {"step": lambda self: None}, "overrides step"),
        (UCBAgent, {"advance": lambda self: None}, "overrides advance"),
        (UCBAgent, {"epsilom": 0.5}, "Did you mean 'epsilon'"),
        (UCBAgent, {"__annotations__": {"t": float}, "t": 1.0}, "declares 't'"),
        (UCBAgent, {"__annotations__": {"best": State[int]}}, "declares 'best'"),
        (UCBAgent, {"__annotations__": {"recent_results": State[float]}}, "declares 'recent_results'"),
        (UCBAgent, {"__annotations__": {"notes": State[dict]}}, "needs a value to start from"),
    ],
)
def test_a_mistake_in_the_class_is_an_error(base, members, message):
    mistaken = type("MistakenAgent", (base,), members | {"__module__": __name__})
    with pytest.raises(InputError, match=message):
        TestbedModel(population=mistaken)


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (Arms, {}, r"must define pay\(self, arm, rng\)"),
        (GaussianArms, {"drw": zero}, "Did you mean 'draw'"),
        (GaussianArms, {"__init__": lambda self: None}, "overrides __init__"),
    ],
)
def test_a_mistake_in_a_class_of_arms_is_an_error(base, members, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(arms=type("MistakenArms", (base,), members | {"__module__": __name__}))


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(InputError, match="built in"):
        type("ThompsonAgent", (BanditAgent,), {"__module__": __name__})


def test_a_plain_assignment_changes_a_default():
    class RecklessAgent(EpsilonGreedyAgent):
        epsilon = 0.9

    assert TestbedModel(population="reckless").agents.get("epsilon") == [0.9]
    RecklessAgent.epsilon = 0.8
    assert TestbedModel(population="reckless").agents.get("epsilon") == [0.8]


@pytest.mark.parametrize(("arm", "error"), [(10, IndexError), (-1, IndexError), (None, TypeError), (1.0, TypeError)])
def test_choose_must_return_an_arm(arm, error):
    class StrayAgent(BanditAgent):
        def choose(self, rng):
            return arm

    with pytest.raises(error, match=r"StrayAgent\.choose returned"):
        TestbedModel(population="stray").step()
