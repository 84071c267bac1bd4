import pytest

from bandit_abm import InputError
from bandit_abm.data.choices import read_choices
from bandit_abm.data.log import read_log


def rows(*arms):
    return "arm,reward,p,who\n" + "".join(f"{arm},1,0.5,s\n" for arm in arms)


@pytest.mark.parametrize(
    ("written", "given", "names", "arms"),
    [
        (["10", "9", "10.0"], None, [9, 10], [1, 0, 1]),
        (["right", "left", "Right", "NA"], None, ["right", "left"], [0, 1, 0, -1]),
        (["right", "left"], ["up", "Left", "right"], ["up", "Left", "right"], [2, 1]),
        (["2", "1", "3", "4", "5", "pass"], None, [2, 1, 3, 4, 5, "pass"], [0, 1, 2, 3, 4, 5]),
        (["1", "-1"], None, [-1, 1], [1, 0]),
        (["2", "0"], range(4), [0, 1, 2, 3], [2, 0]),
    ],
)
def test_numbered_arms_rise_and_named_ones_come_as_they_appear_unless_listed(write, written, given, names, arms):
    log = read_choices(write(rows(*written)), None, given, None)
    assert (log.names, log.arms.tolist()) == (names, arms)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (rows(1, 2, 1, 2, 99, 1), {}, "row 6 has '99' in column 'arm', which is none of the arms 1, 2"),
        (rows(37, 39, 37, "timeout", 39, 37), {}, "row 5 has 'timeout'"),
        (rows(*["left", "right"] * 30, "lefft"), {}, "row 62 has 'lefft'"),
        (rows("a", "b", "c"), {"arms": ["a", "b"]}, "row 4 has 'c'"),
        (rows(1, 2), {"arms": "12"}, "arms must be two or more"),
        (rows(1, 1), {}, "holds only the arm 1"),
        (rows(1, 2) + "1,0,0,s\n", {"propensity": "p"}, "row 4 has '0' in column 'p', but a propensity"),
        (rows(1, 2) + "1,0,1.5,s\n", {"propensity": "p"}, "row 4 has '1.5'"),
        (rows(1, 2) + "1,0,,s\n", {"propensity": "p"}, "row 4 has ''"),
        (rows(1, 2) + "1,0,1,\n", {"subject": "who"}, "row 4 has '' in column 'who'"),
        (rows(1, 2), {"subject": "whom"}, "no column 'whom'. Did you mean 'who'"),
        ("a,b,c\n5,7,1\n5,8,2\n", {}, "say which columns"),
        ("arm,reward\n1,\n,2\n", {}, "no row has both"),
    ],
)
def test_a_bad_log_gets_one_message_with_the_row(write, text, options, message):
    with pytest.raises(InputError, match=message):
        if "propensity" in options:
            read_log(write(text), None, None, **options)
        else:
            read_choices(write(text), None, options.get("arms"), None, subject=options.get("subject"))
