import numpy as np
import pytest

import edusim

ROLES = {"outcome": "exam", "group": "treated", "prior": ["prior_1"], "replications": 0}
HIDDEN = "What hidden selection would erase this?"


@pytest.fixture
def course():
    return edusim.sample({"world": {"kind": "course", "points": {}, "effect": 1}})


def declared(**traits):
    def mine(cohort, rng):
        return edusim.Estimate(4.0, 1.0)

    return edusim.Traits(**traits)(mine) if traits else mine


def test_a_plug_in_is_described_by_its_traits(course):
    mine = declared(adjusts=True, assumes="both would have gained alike", caveat="needs one scale")
    analysis = edusim.analyze(course, **ROLES, methods=[mine])
    notes, page = " ".join(analysis.notes), analysis.files()["report.html"]
    assert "higher on exam than similar students with treated = 0." in analysis.answer[0]
    assert analysis.questions[HIDDEN].startswith("The answer assumes that both would have gained")
    for text in (notes, page):
        assert "mine needs one scale." in text
        assert "%): assuming that both would have gained alike." in text
    assert "It allows for prior_1." in page
    assert "nothing but the priors" not in page


def test_a_plug_in_that_declares_nothing_is_described_neutrally(course):
    analysis = edusim.analyze(course, **ROLES, methods=[declared()])
    assert analysis.answer[0].startswith("By the method mine, students with treated = 1 scored 4.0")
    assert "does not say what it allows for" in analysis.questions[HIDDEN]
    page = analysis.files()["report.html"]
    assert not any(
        claim in page for claim in ("similar students", "It allows for", "assuming that")
    )


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({"adjusts": False}, "than students with treated = 0"),
        ({"compares": "gains"}, "From prior_1 to exam"),
        ({"compares": "users"}, "than all others"),
        ({"one_sided": "greater"}, "for a gain alone, finds one"),
    ],
)
def test_the_answer_follows_each_trait(course, traits, words):
    assert words in edusim.analyze(course, **ROLES, methods=[declared(**traits)]).answer[0]


def test_an_adjusting_plug_in_without_priors_gets_no_sensitivity(course):
    mine = declared(adjusts=True, assumes="all is well")
    analysis = edusim.analyze(course, **ROLES | {"prior": []}, methods=[mine])
    assert "mine: assuming that all is well." in analysis.notes
    assert "%" not in analysis.questions[HIDDEN]


def test_overlap_is_required_of_those_that_need_it_or_do_not_say(course):
    apart = course.assign(treated=(course["prior_1"] > 70) * 1)
    for methods in (None, [declared()], [declared(needs_overlap=True)], ["raw", "ancova"]):
        with pytest.raises(edusim.InputError, match="do not overlap"):
            edusim.analyze(apart, **ROLES, methods=methods)
    for methods in (["gain"], [declared(adjusts=True)]):
        assert len(edusim.analyze(apart, **ROLES, methods=methods).table) == 1


def test_a_needed_option_is_named_in_the_words_of_the_interface(course, refused, tmp_path):
    (tmp_path / "needy.py").write_text(
        "import edusim\n\ndef needy(cohort, rng):\n"
        "    raise edusim.InputError('it needs more.', 'needs option', option='remnant')\n"
    )
    course.to_csv("class.csv", index=False)
    line = "analyze class.csv --outcome exam --group treated --plugin needy.py --method needy"
    assert "needy: it needs more. Give --remnant." in refused(line)
    with pytest.raises(edusim.InputError, match="Give `remnant`"):
        edusim.analyze(course, **ROLES, plugins="needy.py", methods=["needy"])


def test_the_pages_audit_is_one_cell_of_the_command(course):
    asked = ROLES | {"methods": ["ancova", "raw"], "replications": 30, "seed": 3}
    cell = {"hidden": 0, "assignment": "prior", "effect": 0.3}
    summary = edusim.audit(course, **asked, set=cell, jobs=1).summary
    coverage = summary[summary["measure"] == "coverage"]
    on_page = edusim.analyze(course, **asked).audit
    assert np.array_equal(on_page[["coverage", "mcse"]], coverage[["value", "mcse"]])
