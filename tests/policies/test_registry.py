import unicodedata

import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._policies import POLICIES, parse_policy
from satisfice.reference import _twin
from support import cases


def test_every_policy_is_exported_and_has_a_twin():
    assert all(isinstance(_twin(kind()), sf.Rule) for kind in POLICIES.values())
    assert all(kind.__name__ in sf.__all__ for kind in POLICIES.values())


@given(st.sampled_from(list(POLICIES)).flatmap(lambda name: cases(name, most_arms=2)))
def test_the_text_form_reads_back(case):
    assert parse_policy(str(case[1])) == case[1]


def test_defaults_are_left_out_and_spelling_is_free():
    assert str(parse_policy(" Sat_UCB-plus : level=1.50, exploit=fraction , Explore=Fraction,")) == (
        "sat-ucb-plus:explore=fraction,level=1.5"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("satucb", "did you mean 'sat-ucb'"),
        ("sat-ucb:explot=ucb", "unknown sat-ucb option 'explot'.*did you mean 'exploit'"),
        ("sat-ucb:exploit=best", "choose from 'fraction', 'ucb', 'mean'"),
        ("sat-ucb:exploit", "exploit=VALUE"),
        ("ucl:a=1,a=2", "given twice"),
        ("ucl:a=-1", "a must be between 0 and 20"),
        ("ucl:prior_mean=0", "both prior_mean and prior_sd"),
        ("ucb-alpha:delta=1", "below 1"),
        ("ucb1:noise=0", "noise must be above 0"),
        ("ucb1:noise=nan", "finite"),
        ("pot-sat:power=two", "must be a number"),
        ("pot-sat:psi=exit", "must be a Python function"),
        ("ucb1:" + "," * 1000, "at most 1,000 characters"),
    ],
)
def test_bad_text(text, message):
    with pytest.raises(ValueError, match=message):
        parse_policy(text)


WORDS = st.sampled_from(
    [*":,,== ", "level", "noise", "a", "model", "exploit", "ucb", "1", "1e999", "-0", "nan"]
)


@settings(max_examples=500)
@given(st.sampled_from(list(POLICIES)), st.lists(WORDS | st.text(max_size=3), max_size=8))
def test_any_text_is_a_policy_or_a_one_line_error(name, words):
    try:
        shown = str(parse_policy(name + ":" + "".join(words)))
    except ValueError as error:
        shown = str(error)
    # A character that is newer than this Python stays as typed.
    assert not {unicodedata.category(char) for char in shown} & {"Cc", "Cs", "Zl", "Zp"}
