import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from bandit_abm import Arms, BernoulliArms, Group, InputError, Population, Spec, TestbedModel, UCBAgent, Uniform
from bandit_abm.config import Config
from bandit_abm.spec.catalog import describe
from bandit_abm.spec.notation import parse


def sizes(**arguments):
    return {group.label: group.count for group in Config(**arguments).population.groups}


def test_a_group_is_labelled_by_its_text_or_its_label():
    text = "3*ucb(c=1) + thompson*2\n + 7*epsilon_greedy(0.2, label='bold')"
    assert sizes(population=text) == {"ucb(c=1)": 3, "thompson": 2, "bold": 7}


def test_objects_may_stand_in_for_text():
    population = Population([Group(Spec(UCBAgent, c=np.float64(1)), 2, "mine"), Group(UCBAgent)])
    assert str(population) == "2*ucb(c=1.0, label='mine') + ucb"
    assert TestbedModel(population=population).agents.get("c") == [1, 1, 2]


@pytest.mark.parametrize(
    ("population", "total", "expected"),
    [("ucb + thompson + random", 5, [2, 2, 1]), ("1*ucb + 3*thompson", 7, [2, 5]), (None, 1, [1]), (None, 2, [1, 1])],
)
def test_num_agents_is_shared_by_largest_remainder(population, total, expected):
    assert list(sizes(population=population, num_agents=total).values()) == expected


def test_uniform_is_drawn_for_each_agent_arm_and_run():
    text = "200*epsilon_greedy(epsilon=uniform(0.1, 0.3), initial_value=uniform(1, 2))"
    first, again, second = (TestbedModel(population=text, rng=1, run=run).agents for run in (0, 0, 1))
    epsilons, values = np.array(first.get("epsilon")), np.array(first.get("values"))
    assert 0.1 < epsilons.min() < 0.11 < 0.29 < epsilons.max() <= 0.3
    assert len(np.unique(values)) == 2000
    assert list(epsilons) == again.get("epsilon") != second.get("epsilon")


def test_a_uniform_whole_number_includes_both_ends():
    group = Group(Spec(UCBAgent, window=Uniform(2, 4)), 100)
    assert set(TestbedModel(population=group, rng=0).agents.get("window")) == {2, 3, 4}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"population": "5*ucb + thomson"}, "unknown agent 'thomson' in '5*ucb + thomson'. Did you mean 'thompson'?"),
        ({"population": "epsilon_greedy(epsilom=0.1)"}, "no parameter 'epsilom'. Did you mean 'epsilon'?"),
        ({"population": "epsilon-greedy"}, "Did you mean 'epsilon_greedy'?"),
        ({"population": "epsilon_greedy(epsilon=2)"}, "epsilon must be less than or equal to 1, not 2"),
        ({"population": "epsilon_greedy(epsilon=uniform(0, 2))"}, "less than or equal to 1"),
        ({"population": "epsilon_greedy(epsilon=uniform(-1, 1))"}, "greater than or equal to 0"),
        ({"population": "epsilon_greedy(epsilon=uniform(1, 0))"}, "lower end first"),
        ({"population": "ucb(c=nan)"}, "'nan' is not a plain value"),
        ({"population": "ucb(c=1e999)"}, "c must be a finite number"),
        ({"population": "ucb(c='2')"}, "c must be a finite number"),
        ({"population": "ucb(c=True)"}, "c must be a finite number"),
        ({"population": "ucb(c=[1, 2])"}, "c must be a finite number"),
        ({"population": "ucb(1, c=2)"}, "gives c twice"),
        ({"population": "random(3)"}, "too many values"),
        ({"population": "ucb(window=2.5)"}, "window must be a whole number"),
        ({"population": "ucb(c=__import__('os').getpid())"}, "not a plain value"),
        ({"population": "ucb("}, "cannot read the population"),
        ({"population": "ucb # + thompson"}, "#"),
        ({"population": " "}, "population is empty"),
        ({"population": ["ucb", "thompson"]}, "must be text"),
        ({"population": "0*ucb"}, "has no agents"),
        ({"population": "1.5*ucb"}, "must be a whole number"),
        ({"population": "ucb + ucb"}, "two groups have the label 'ucb'"),
        ({"population": "ucb(label='all')"}, "kept for a whole population"),
        ({"population": "ucb(label=3)"}, "one line of text"),
        ({"population": "9*ucb + thompson", "num_agents": 2}, "leaves nobody in the group 'thompson'"),
        ({"population": "100001*ucb"}, "past the limit of 100,000"),
        ({"population": "100000*ucb", "num_arms": 10_000}, "the memory of one run"),
        ({"population": "ucb(window=1000000000000)"}, "the memory of one run"),
        ({"num_arms": 0}, "num_arms must be at least 1"),
        ({"num_arms": 10**9}, "past the limit"),
        ({"arms": "gaussian([])"}, "at least 1"),
        ({"arms": "gaussian(3)"}, "means must be a list"),
        ({"arms": "gaussian([1, 2])", "num_arms": 10}, "contradicts"),
        ({"arms": "gaussian([1, 2])", "mean_reward": 4}, "mean_reward=4 has no effect"),
        ({"arms": "gaussian(sd=2)", "std_dev": 3}, "std_dev=3 has no effect"),
        ({"arms": "gaussian(sd=uniform(0, 1))"}, "uniform is for agents"),
        ({"arms": "bernoulli", "std_dev": 3}, "std_dev=3 has no effect"),
        ({"arms": "bernoulli", "mean_reward": 3}, "mean_reward=3 has no effect"),
        ({"arms": "bernoulli([0.5, 1.5])"}, "between 0 and 1, not 1.5"),
        ({"arms": "bernoulli({'a': 0.5, 'a': 0.1})"}, "same key twice"),
        ({"std_dev": float("nan")}, "std_dev must be a finite number"),
        ({"std_dev": -1}, "std_dev must be at least 0"),
        ({"arms": "gaussian([1, 2])", "drift": "redraw"}, "nothing to draw"),
        ({"drift": "schedule({5: [1, 2]})"}, "2 means, and there are 10 arms"),
        ({"arms": "bernoulli([0.5])", "drift": "schedule({5: [2]})"}, "between 0 and 1"),
        ({"delay": -1}, "delay must be at least 0"),
        ({"batch": 0}, "batch must be at least 1"),
        ({"collisions": "splt"}, "Did you mean 'split'?"),
        ({"network": "small_world"}, "needs more than 4 agents"),
        ({"network": "complete", "num_agents": 10_000}, "the number of edges"),
        ({"rng": -1}, "rng must be at least 0"),
    ],
)
def test_bad_input_gets_one_clear_line(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        TestbedModel(**arguments)
    assert "\n" not in str(raised.value)


PIECES = ["ucb", "gaussian", "uniform", "c=", "label=", "means=", *"()[]{}*+-,:' 012", "1e400", "None", "\0", "**"]


@given(st.sampled_from(["population", "arms", "drift", "network"]), st.lists(st.sampled_from(PIECES), max_size=9))
def test_any_text_gives_a_model_or_an_input_error(argument, pieces):
    try:
        model = TestbedModel(**{argument: "".join(pieces)})
    except InputError as error:
        assert str(error)
    else:
        assert model.num_agents >= 1


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (r"table('data\trial.csv')", r"data\trial.csv"),
        (r'table(arm="a", path="C:\Users\ann\new.csv")', r"C:\Users\ann\new.csv"),
        (r"table('\\server\share\x.csv')", r"\\server\share\x.csv"),
        (r"table('C:\\Users\\x.csv')", r"C:\Users\x.csv"),
        (r"table(r'data\trial.csv')", r"data\trial.csv"),
        (r"table('ann\'s.csv')", "ann's.csv"),
        ("table('data\trial\new.csv')", r"data\trial\new.csv"),
    ],
)
def test_a_path_means_what_was_typed(text, path):
    spec = parse(Arms, text)
    assert spec.parameters["path"] == parse(Arms, spec.text).parameters["path"] == path


def test_text_that_is_no_path_keeps_pythons_escapes():
    assert sizes(population=r"ucb(label='caf\u00e9 (\'a\tb\')')") == {"café ('a\tb')": 1}


@pytest.mark.parametrize(
    ("arms", "names"),
    [
        (f"bernoulli({list(np.array([0.25, 0.5]))})", ("0", "1")),
        (f"bernoulli({dict(pd.Series({'a': 0.25, 'b': 0.5}))})", ("a", "b")),
        (lambda: Spec(BernoulliArms, means=list(np.float32([0.25, 0.5]))), ("0", "1")),
        (lambda: Spec(BernoulliArms, means=pd.Series([0.25, 0.5])), ("0", "1")),
        (lambda: Spec(BernoulliArms, means=pd.Series({"a": 0.25, "b": 0.5})), ("a", "b")),
    ],
)
def test_numpys_numbers_serve_as_means(arms, names):
    for each in [arms] if isinstance(arms, str) else [arms(), arms().text]:
        made = TestbedModel(arms=each).arms
        assert (made.names, list(made.means)) == (names, [0.25, 0.5])


@pytest.mark.parametrize(
    ("cls", "value", "message"),
    [
        (Population, "ucb + thompson", "takes a list of Group objects"),
        (Population, ["ucb"], "takes a list of Group objects"),
        (Spec, "ucb", "Spec takes a class"),
        (Spec, int, "Spec takes a class"),
    ],
)
def test_the_objects_refuse_text_in_place_of_their_parts(cls, value, message):
    with pytest.raises(InputError, match=message):
        cls(value)


def test_a_docstrings_sections_stay_out_of_the_catalog():
    class CalmAgent(UCBAgent, abstract=True):
        """Stays calm.

        Rule: as `ucb`.
        Source: folklore.

        Args:
            c: How calm it is.
        """

    entry = describe(CalmAgent)
    assert (entry.summary, entry.rule, entry.source) == ("Stays calm.", "as `ucb`.", "folklore.")


def test_a_value_may_be_a_fraction():
    model = TestbedModel(population="epsilon_greedy(epsilon=1/128)", arms="gaussian([-1/4, 2])")
    assert (model.agents.get("epsilon"), list(model.arms.means)) == ([0.0078125], [-0.25, 2])
    for text in ("1/0", "'a'/2", "2**9"):
        with pytest.raises(InputError, match="not a plain value"):
            TestbedModel(population=f"ucb(c={text})")


def test_an_unknown_name_that_is_like_no_other_may_be_in_a_file_that_was_left_out():
    with pytest.raises(InputError, match="with --agents"):
        TestbedModel(arms="auction")
