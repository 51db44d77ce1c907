import numpy as np
import pytest

import edusim

ROLES = {"outcome": "exam", "group": "treated", "prior": ["prior_1"], "replications": 0}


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
    assert "higher on exam than similar students in the non-treated group." in analysis.answer[0]
    for text in (notes, page):
        assert "mine needs one scale." in text
        assert "%): assuming that both would have gained alike." in text
    assert "It allows for differences in prior_1." in page
    assert "nothing but the priors" not in page


def test_a_plug_in_that_declares_nothing_is_described_neutrally(course):
    analysis = edusim.analyze(course, **ROLES, methods=[declared()])
    assert "scored 4.00 points higher on exam, by the method mine." in analysis.answer[0]
    assert "does not say what it allows for" in analysis.box.scope
    page = analysis.files()["report.html"]
    assert not any(
        claim in page for claim in ("similar students", "It allows for", "assuming that")
    )


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({"adjusts": False}, "than the non-treated group"),
        ({"compares": "gains"}, "what each gained since prior_1"),
        ({"compares": "users"}, "than all others"),
        ({"one_sided": "greater"}, "looked in that direction alone"),
    ],
)
def test_the_answer_follows_each_trait(course, traits, words):
    assert words in edusim.analyze(course, **ROLES, methods=[declared(**traits)]).answer[0]


def test_an_adjusting_plug_in_without_priors_gets_no_sensitivity(course):
    mine = declared(adjusts=True, assumes="all is well")
    analysis = edusim.analyze(course, **ROLES | {"prior": []}, methods=[mine])
    assert "mine: assuming that all is well." in analysis.notes
    assert "would erase" not in " ".join(analysis.notes)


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
