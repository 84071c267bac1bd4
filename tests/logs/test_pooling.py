import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from bandit_abm import BanditAgent, InputError, Probability, State, compare, fit
from bandit_abm.engine.scheduling import scheduler

RULE = "rescorla_wagner(temperature=uniform(0.02, 5), step_size=uniform(0, 1))"


class CoinAgent(BanditAgent):
    bias: Probability = 0.5
    temperature: float = 1
    patience: int = 0

    def choice_probabilities(self):
        chance = self.bias / self.temperature if self.t > self.patience else 0.5
        return np.array([1 - chance, chance])


class SlowCoinAgent(CoinAgent):
    seen: State[dict] = {}  # noqa: RUF012

    def start(self, rng):
        self.seen[0] = 1


def tosses(heads, trials):
    arms = 1 * (np.arange(trials) < np.array(heads)[:, None])
    return pd.DataFrame({"who": np.arange(len(heads)).repeat(trials), "arm": arms.ravel(), "reward": 0})


@pytest.mark.parametrize(
    ("rule", "name", "value_at", "chance_of"),
    [
        ("coin(bias=uniform(0.1, 0.9))", "bias", lambda place: 0.1 + 0.8 * place, lambda value: value),
        ("coin(bias=1, temperature=uniform(1, 5000))", "temperature", lambda place: 5000**place, lambda v: 1 / v),
    ],
)
def test_a_pooled_fit_agrees_with_integration_on_a_grid(rule, name, value_at, chance_of):
    rng = np.random.default_rng(0)
    heads = rng.binomial(40, expit(rng.normal(-0.5, 0.8, 80)))
    fits = fit(rule, tosses(heads, 40), subject="who", pooled=True)
    logits = np.linspace(-12, 8, 2001)
    values = value_at(expit(logits))
    likelihoods = chance_of(values) ** heads[:, None] * (1 - chance_of(values)) ** (40 - heads[:, None])
    means, sds = np.meshgrid(np.arange(-3, 1, 0.02), np.arange(0.3, 2, 0.02))
    priors = stats.norm.pdf(logits, means.reshape(-1, 1), sds.reshape(-1, 1)) * 0.01
    marginals = np.log(priors @ likelihoods.T).sum(axis=1)
    prior, (group,), (summary,) = priors[marginals.argmax()], fits.group.iloc, fits.summary.iloc
    mean, sd = prior @ values, (prior @ values**2 - (prior @ values) ** 2) ** 0.5
    assert summary.log_likelihood == pytest.approx(marginals.max(), abs=0.1)
    assert summary.bic == pytest.approx(2 * np.log(3200) - 2 * summary.log_likelihood)
    assert (group["mean"], group.sd) == (pytest.approx(mean, rel=0.02), pytest.approx(sd, rel=0.1))
    posteriors = likelihoods * prior / (likelihoods @ prior)[:, None]
    assert fits.subjects[name].to_numpy() == pytest.approx(posteriors @ values, rel=0.05)
    highs = values[(posteriors.cumsum(axis=1) < 0.975).sum(axis=1)]
    assert fits.subjects[f"{name}_high"].to_numpy() == pytest.approx(highs, rel=0.1)
    # With flat priors, the grid's own posterior gives the interval of the mean.
    ends = np.quantile(
        priors @ values, [0.025, 0.975], weights=np.exp(marginals - marginals.max()), method="inverted_cdf"
    )
    assert [group.low, group.high] == pytest.approx(ends, abs=0.1 * np.ptp(ends))


def test_conditions_are_not_pooled_as_if_they_were_other_people():
    data = pd.DataFrame({"id": [1, 1, 2, 2], "drug": ["on", "off"] * 2, "arm": [0, 1, 1, 0], "reward": 1})
    with pytest.raises(InputError, match=r"pooled takes one subject column.*each condition's rows.*join"):
        fit(RULE, data, subject=["id", "drug"], pooled=True)
    assert list(fit(RULE, data[data.drug == "on"], subject=["id"], pooled=True).subjects.subject) == [1, 2]


def test_pooling_cuts_the_error_of_a_learning_rate_by_a_quarter():
    rng = np.random.default_rng(0)
    rates = expit(rng.normal(logit(0.33), 0.6, 60))
    people = f"60*rescorla_wagner(temperature=0.25, step_size=each({rates.tolist()}))"
    trials = compare(people, 3, 20, arms="bernoulli([0.75, 0.25])").trials()
    alone, pooled = (fit(RULE, trials, subject="agent", block="run", pooled=pooled) for pooled in (False, True))
    errors = [np.sqrt(np.mean((each.parameters().step_size - rates) ** 2)) for each in (alone, pooled)]
    assert errors[1] < 0.75 * errors[0] and pooled.subjects.settled.all()
    (group,) = pooled.group[pooled.group.parameter == "step_size"].iloc
    assert group.low < rates.mean() < group.high and f"step_size: mean {group['mean']:.3g} (" in repr(pooled)
    assert len(pooled.plot().axes) == 3
    with pytest.raises(InputError, match="pooled=True"):
        print(alone.group)


def test_a_seed_repeats_it_compiled_in_python_and_in_other_processes(capsys, monkeypatch):
    data, free = tosses([1, 2, 4], 5), "(bias=uniform(0, 1))"
    compiled = fit("coin" + free, data, subject="who", pooled=True, workers=1).parameters()
    assert compiled.equals(fit("coin" + free, data, subject="who", pooled=True, workers=2).parameters())
    assert not compiled.equals(fit("coin" + free, data, subject="who", pooled=True, seed=1).parameters())
    monkeypatch.setattr(scheduler, "WORTH_PROCESSES", 0)
    in_python = fit("slow_coin" + free, data, subject="who", pooled=True, workers=2).parameters()
    pd.testing.assert_frame_equal(in_python, compiled)
    assert capsys.readouterr().err.count("runs in Python") == 1


def test_whole_parameters_impossible_subjects_and_rules_with_nothing_free_are_pooled():
    rules = {
        "waits": "coin(patience=uniform(0, 3))",
        "never": "coin(bias=0, temperature=uniform(1, 2))",
        "guess": "random",
    }
    fits = fit(rules, tosses([0, 0, 3], 6), subject="who", pooled=True)
    assert fits.summary.log_likelihood.tolist() == pytest.approx([-18 * np.log(2), -np.inf, -18 * np.log(2)], abs=0.05)
    assert fits.group.rule.tolist() == ["waits", "never"] and "No fit for 1 subject" in repr(fits)
    assert compare(fits.population("waits"), 2, 2, num_arms=2).summary.population[0] == "fitted waits"
    assert fits.trials("never").probability.fillna(-1).tolist() == [1] * 12 + [-1] * 6


class WhimAgent(BanditAgent):
    bias: Probability = 0.5
    whim: State[float]

    def start(self, rng):
        self.whim = rng.random()

    def choice_probabilities(self):
        return np.array([1 - self.bias * self.whim, self.bias * self.whim])


def test_a_rule_whose_probabilities_are_random_is_not_pooled():
    data = pd.DataFrame({"subject": [1, 1, 2, 2], "arm": [0, 1, 1, 0], "reward": 1})
    with pytest.raises(InputError, match="depend on what it drew at random"):
        fit("whim(bias=uniform(0, 1))", data, subject="subject", pooled=True)
