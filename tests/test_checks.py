"""What a user writes in a class is never ignored."""

import pytest

from bandit_abm import (
    Arms,
    BanditAgent,
    EpsilonGreedyAgent,
    GaussianArms,
    InputError,
    State,
    TestbedModel,
    UCBAgent,
    run_study,
)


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


def test_a_users_class_takes_a_built_in_name_with_one_note_and_studies_tell_them_apart(monkeypatch, capsys, tmp_path):
    def study():
        return run_study({"populations": ["greedy"], "runs": 2, "steps": 9, "arms": "gaussian([0, 1], sd=0)"}, tmp_path)

    ours = study()
    monkeypatch.setitem(BanditAgent.registry, "greedy", BanditAgent.registry["greedy"])  # to be put back
    for _ in range(2):  # as when a notebook's cell is run again
        own = type("GreedyAgent", (BanditAgent,), {"choose": lambda self, rng: 0, "__module__": __name__})
    assert capsys.readouterr().err == "note: 'greedy' now means your GreedyAgent, and not the built-in one.\n"
    assert type(TestbedModel(population="greedy").agents[0]) is own
    theirs = study()
    assert theirs.summary.regret.item() == 9 > ours.summary.regret.item()
    assert (ours.record["users_classes"], theirs.record["users_classes"]) == ([], ["GreedyAgent"])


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
