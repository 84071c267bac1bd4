import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_abm import InputError, Result, load_study, run_study
from bandit_abm.experiments.compare import plan
from bandit_abm.studies.run import Study
from bandit_abm.studies.store import Parts

# Written once, by format 1, from a table and an agent that are not here. Never write it again.
SAMPLE = Path(__file__).parent / "format-1"
STUDY = {"populations": ["ucb", "greedy"], "runs": 10, "steps": 20, "curve": "regret"}


def test_the_sample_of_format_1_opens():
    result = load_study(SAMPLE)
    for name in ("summary", "best", "curves", "runs", "pulls"):
        saved = pd.read_csv(SAMPLE / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(result, name)[saved.columns], saved, check_dtype=False)
    assert result.pulls.arm_name.unique().tolist() == ["old", "new"]


def test_the_sample_of_format_2_opens():
    sample = SAMPLE.with_name("format-2")  # written once too, with evolution
    result = load_study(sample)
    for name in ("summary", "curves", "runs", "traits"):
        saved = pd.read_csv(sample / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(result, name)[saved.columns], saved, check_dtype=False)
    assert set(result.traits.parameter) == {"epsilon"} and {"share", "fitness"} <= set(result.summary)


def test_the_sample_of_format_3_opens():
    sample = SAMPLE.with_name("format-3")  # written once too, with stopping and estimates
    result = load_study(sample)
    for name in ("summary", "runs", "estimates"):
        saved = pd.read_csv(sample / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(result, name)[saved.columns], saved, check_dtype=False)
    assert "stopped_at" in result.summary and result.estimates.power.count() == 2


def test_the_sample_of_format_4_opens():
    sample = SAMPLE.with_name("format-4")  # written once too, with a game and a measure of a class that is not here
    result = load_study(sample)
    for name in ("summary", "curves", "runs"):
        saved = pd.read_csv(sample / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(result, name)[saved.columns], saved, check_dtype=False)
    assert {"attendance", "doubt"} <= set(result.summary) and result.summary.doubt.count() == 3


def test_a_study_stores_what_evolved_and_ranks_by_fitness(simulated):
    populations = {"mixed": "3*epsilon_greedy(epsilon=uniform(0, 1)) + 3*ucb"}
    result = simulated(populations=populations, sweep={"evolution": ["none", "turnover(rate=0.2)"]})
    stored = replace(result, parts={key: Parts(result.folder).read(key) for key in result.parts})
    pd.testing.assert_frame_equal(stored.traits, result.traits)
    assert len(stored.traits) == 30 and result.record["metric"] == "fitness"
    assert stored.summary.query("group == 'all'").sort_values("rank").fitness.is_monotonic_decreasing


def test_parts_of_format_1_still_give_a_verdict():
    study = load_study(SAMPLE)
    parts = dict(zip("ab", study.parts.values(), strict=False))
    jobs = plan({"a": "ucb", "b": "random"}, study.record["runs"], study.record["steps"])
    assert "Extra reward in" in Result(jobs, parts).verdict()


def test_a_stored_part_keeps_what_the_verdict_needs(simulated):
    result = simulated(STUDY | {"measure_from": 5})
    for key, part in result.parts.items():
        stored = Parts(result.folder).read(key)
        assert stored.most_regret == part.most_regret > 0 and list(stored.earned) == list(part.earned)


def test_an_edited_study_keeps_its_earlier_results_and_shared_parts(assert_same_tables):
    first = run_study(STUDY)
    assert_same_tables(load_study("results/study"), first)
    edited = STUDY | {"populations": ["ucb", "random"]}
    study = Study(edited)
    assert list(study.work.missing(study.grid.settings)) == [study.grid.settings[1].part]
    second = run_study(edited)
    assert_same_tables(load_study("results/study"), second)
    assert_same_tables(load_study("results/study/earlier-1"), first)


def overwritten(archive):
    data = archive.rindex(b"NUMPY") + 128  # inside the last array
    return archive[:data] + b"oops" + archive[data + 4 :]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], overwritten])
def test_a_damaged_part_is_computed_again(simulated, assert_same_tables, damage):
    expected = simulated(STUDY)
    part = next(Path("results/study/parts").iterdir())
    part.write_bytes(damage(part.read_bytes()))
    assert Parts(expected.folder).read(part.stem) is None
    assert_same_tables(simulated(STUDY), expected)
    assert Parts(expected.folder).read(part.stem)


def test_a_part_under_another_name_is_not_trusted(simulated):
    store = Parts(simulated(STUDY).folder)
    one, other = store.folder.iterdir()
    shutil.copy(one, other)
    assert store.read(other.stem) is None


def test_a_part_that_holds_a_pickle_is_not_opened():
    store = Parts(shutil.copytree(SAMPLE, Path("copy")))
    part = next(store.folder.iterdir())
    arrays = dict(np.load(part))
    np.savez(part, **arrays | {"steps": arrays["steps"].astype(object)})
    with pytest.raises(InputError, match="is lost"):
        load_study("copy")


def test_a_later_format_is_refused():
    record = shutil.copytree(SAMPLE, Path("copy")) / "job.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"study_format": 99}))
    with pytest.raises(InputError, match="stored in format 99"):
        load_study("copy")


def test_an_unfinished_study_says_so(simulated):
    with pytest.raises(InputError, match="Run the study again to finish it"):
        load_study(simulated(STUDY).folder)
