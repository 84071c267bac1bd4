from bandit_abm import compare, run_study

DILEMMA = "matrix([[3, 0], [5, 1]], names=['C', 'D'])"
DOVES, HAWKS = "fixed({'C': 1}, label='doves')", "fixed({'D': 1}, label='hawks')"
POPULATIONS = {"war": f"3*{HAWKS}", "peace": f"3*{DOVES}", "mixed": f"2*{DOVES} + {HAWKS}"}


def test_it_says_who_earns_most_and_how_near_to_equilibrium_each_ends():
    result = compare(POPULATIONS, 100, 10, arms=DILEMMA)
    verdict = result.verdict()
    assert result.ranking == ["peace", "mixed", "war"] and verdict.startswith("peace earns the most")
    assert "war: 100% of pulls were a best reply, and 100% of runs were at equilibrium." in verdict
    assert "mixed: 33% of pulls were a best reply, and 0% of runs were at equilibrium." in verdict
    assert "Within mixed, hawks earns the most. Paired by run:\n  doves: 3.500 (3.500 to 3.500) less" in verdict


def test_one_population_gets_a_verdict_in_a_study_too(tmp_path):
    study = {"populations": {"mixed": POPULATIONS["mixed"]}, "arms": DILEMMA, "runs": 50, "steps": 5}
    report = (run_study(study, tmp_path).folder / "report.html").read_text("utf-8")
    assert "mixed earns 2.667" in report and "Within mixed, hawks earns the most" in report


def test_twins_are_not_told_apart():
    verdict = compare("3*random(label='a') + 3*random(label='b')", 200, 50, arms=DILEMMA).verdict()
    assert "no group clearly earns the most" in verdict


def test_it_never_speaks_of_equal_arms_or_of_gains():
    verdict = compare(["2*random", "2*ucb"], 20, 10, arms="congestion([1, 1], cost=0)").verdict()
    assert verdict.startswith("No clear winner") and "arms are equal" not in verdict and "Extra" not in verdict
