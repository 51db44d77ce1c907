import pytest

from edusim.app.choices import example
from edusim.core.errors import InputError
from edusim.core.sources import Content

course = pytest.importorskip("edusim.app.course", exc_type=ImportError)


def message(files, chosen):
    with pytest.raises(InputError) as refusal:
        course.analyze_chosen(files, chosen)
    text = str(refusal.value)
    assert not any(sign in text for sign in ("--", "`", "_", "="))
    return text


def test_a_message_names_the_control():
    gradebook, chosen = example()
    marks = Content("class.csv", b"exam,workshop\n50,1\n60,0\n70,1\n")
    assert "the field “Name students by”" in message({"file": marks, "join": gradebook}, chosen)


def test_an_option_without_a_control_is_named_in_plain_words():
    rows = "".join(f"{60 + k % 7},{k % 2}\n" for k in range(30))
    marks = Content("class.csv", f"exam,workshop\n{rows}-99,1\n".encode())
    text = message({"file": marks}, {"outcome": "exam", "group": "workshop"})
    assert "the option for codes that mean missing, set to “-99” (outside the app)" in text
