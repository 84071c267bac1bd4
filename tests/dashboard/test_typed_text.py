"""Values as people type them, and advice that the page can follow."""

import pytest
from playwright.sync_api import expect

from bandit_abm.dashboard.tab import Start, Tab

EPSILON, MEANS, START = ("rule0", "epsilon"), ("arms", "means"), ("rule0", "initial_value")
DELAY, SEED, MEAN = ("settings", "delay"), ("settings", "seed"), ("settings", "mean_reward")


@pytest.mark.parametrize(
    ("control", "text", "meant"),
    [
        (EPSILON, "0,05", "epsilon=0.05"),
        (EPSILON, "0,125", "epsilon=0.125"),
        (EPSILON, "10%", "epsilon=0.1)"),
        (EPSILON, "2,5 %", "epsilon=0.025"),
        (EPSILON, "uniform(0,05, 0,3)", "uniform(0.05, 0.3)"),
        (EPSILON, "uniform(0,1)", "uniform(0, 1)"),
        (EPSILON, "each([0,25, 0,75])", "each([0.25, 0.75])"),
        (EPSILON, "each((5%; 10%))", "each((0.05, 0.1))"),
        (START, "each([0,25, 0,75])", "each([0.25, 0.75])"),
        (SEED, "007", "--seed 7"),
        (SEED, "12345678901234567890123", "--seed 12345678901234567890123"),
        (DELAY, "10,000", "--delay 10000 "),
        (DELAY, "10 000", "--delay 10000 "),
        (DELAY, "1e3", "--delay 1000 "),
        (MEAN, "\N{MINUS SIGN}1,234.5", "--mean-reward -1234.5"),
        (MEAN, "1.234,5", "--mean-reward 1234.5"),
        (MEAN, "1.500", "--mean-reward 1.5"),
        (START, "0,05", "initial_value=0.05"),
        (MEANS, "0,2, 0,5", "(0.2, 0.5)"),
        (MEANS, "[0,2, 0,5]", "[0.2, 0.5]"),
        (MEANS, "0,2; 1", "(0.2, 1)"),
        (MEANS, "0.2,0.5", "(0.2, 0.5)"),
        (MEANS, "20% 50%", "(0.2, 0.5)"),
        (MEANS, "100 200", "(100, 200)"),
        (MEANS, "1,2,3", "(1, 2, 3)"),
        (MEANS, "[0,1]", "[0, 1]"),
        (MEANS, "{'a,1': 0.2, '007': 0.5}", "{'a,1': 0.2, '007': 0.5}"),
    ],
)
def test_what_has_one_reading_is_read(control, text, meant):
    views = Tab(Start()).edit(*control, text)
    assert views["form"]["problem"] == ""
    assert meant in views["scene"]["command"]


@pytest.mark.parametrize(
    ("control", "text", "advice"),
    [
        (MEAN, "1,500", "Type 1500 or 1.5."),
        (DELAY, "10.000", "Type 10000 or 10."),
        (DELAY, "10%", "Type a whole number"),
        (DELAY, "1,5", "Type a whole number"),
        (("members0", "count"), "5ucb", "Type a whole number"),
        (EPSILON, "0.1, 0.2", "Type one number"),
        (START, "0,5", "Type 0.5 for one number, or 0, 5 for two."),
        (START, "each([0,25, 0.75])", "Type a point in decimals"),
        (MEANS, "0,2,0,5", "Type a point in decimals"),
        (MEANS, "0,2, 0,5, 1", "Type a point in decimals"),
        (MEANS, "0,2, 0.5", "Type a point in decimals"),
        (MEANS, "1 500, 2 000", "Type numbers as in 1500, 2000."),
        (MEANS, "red: 0.2", "{'red': 0.2, 'blue': 0.5}"),
    ],
)
def test_anything_else_is_told_what_to_type(control, text, advice):
    tab = Tab(Start())
    tab.edit(*control, text)
    assert advice in tab.setup.owners[control[0]].errors[control[1]]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("5ucb", "5*ucb"),
        ("2*ucb(c=each([0,25, 0,75]))", "2*ucb(c=each([0.25, 0.75]))"),
        ("007 ucb(c=0,5) + 2 x exp3(gamma=10%)", "7*ucb(c=0.5) + 2*exp3(gamma=0.1)"),
        ("ucb(c=1e+1, label='a + 5b=0,5')", "a + 5b=0,5"),
    ],
)
def test_a_population_is_read_as_it_is_said(text, meant):
    assert Tab(Start({"arms": "bernoulli"})).ask("others", text)["form"]["planned"][-1] == meant


@pytest.mark.parametrize(
    ("name", "text", "place", "advice"),
    [
        ("exact", "True", "", "Choose arm and reward for a log"),
        ("trials", "a", "", "these columns do not go together"),
        ("reward", "gone", "reward", "there is no column 'gone'"),
        ("sheet", "March", "sheet", "Make sheet blank."),
        ("columns", "all", "", "Type the others' names under columns."),
    ],
)
def test_advice_on_a_table_is_about_controls_and_not_calls(name, text, place, advice):
    tab, table = Tab(Start()), b"a,b,sum\n5,2,7\n3,6,9\n"
    tab.pick("arms", "table")
    tab.upload("arms", "t.csv", len(table), 0, table)
    tab.edit("arms", name, text)
    assert advice in tab.setup.arms.errors[place]
    assert "=" not in tab.problem


@pytest.mark.parametrize(
    ("owner", "kind", "name", "text", "shown"),
    [
        ("arms", "pricing", "prices", "1,4; 1,9", "1.4, 1.9"),
        ("drift", "schedule", "changes", "{50: [0,5, 0,2]}", "{50: [0.5, 0.2]}"),
        ("arms", "segments", "rates", "phone:0,03 0,05", "phone: 3%, 5%"),
    ],
)
def test_every_list_is_read_alike_and_shown_as_it_was_read(owner, kind, name, text, shown):
    tab = Tab(Start({"num_arms": 2}))
    tab.pick(owner, kind)
    form = tab.edit(owner, name, text)["form"]
    assert (form[owner]["controls"][0]["text"], form["problem"]) == (shown, "")


def test_the_page_shows_how_it_read_a_value_or_advises_beside_it(page):
    page.enter("means", "0,2, 0,5")
    expect(page.field("means")).to_have_value("0.2, 0.5")
    assert page.chart(".pulls")["xAxis"]["data"] == ["0", "1"]
    page.ask("1,000", "10%")
    expect(page.field("runs")).to_have_value("1000")
    expect(page.locator(".control", has_text="steps").get_by_role("alert")).to_contain_text("Type a whole number")
    page.enter("steps", "10")
    for text, advice in {
        "5*(ucb": "Type counts and rules",
        "epsilon_greedy(0,1)": "Type 0.1 for one number",
        "ucb(label='thompson')": "as in ucb(label='bold').",
    }.items():
        page.enter(page.locator("textarea"), text)
        expect(page.locator(".others").get_by_role("alert")).to_contain_text(advice)
