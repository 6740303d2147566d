import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.protocol.words import english, placeholders_in, shipped_language

CHOICES = "[Woman, Man, Another gender, Prefer not to say]"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            CHOICES,
            "[Under $10,000, $10,000 or more]",
            "the comma in Under .10,000 splits it in two; quote",
        ),
        (CHOICES, "[Under $1,500,More]", "quote the text"),
        (CHOICES, "[1,5 hours, 2,5 hours]", "the comma in 1,5 hours"),
        ("[18, 120]", "[17,5, 120]", "write a decimal with a point"),
        ("bonus: 0.5", "bonus: 0,50", "the comma in 0,50"),
        ("repeats: 1", "repeats: 1,0", "with a decimal point and no comma"),
    ],
)
def test_a_comma_within_a_number_is_never_taken_for_a_separator(edited_plan, old, new, message):
    with pytest.raises(InputError, match=message):
        edited_plan("towers", old, new)


@pytest.mark.parametrize(
    ("listed", "count"),
    [("[1,2,3]", 3), ("[0-99,100-199]", 2), ("[0.5,1.5, 2.5]", 3), ('["$10,000", "1,5"]', 2)],
)
def test_a_list_typed_without_spaces_or_with_quotes_is_read_as_typed(edited_plan, listed, count):
    assert len(edited_plan("towers", CHOICES, listed).protocol.demographics[1].choices) == count


def test_the_german_words_have_every_english_key_and_no_other_placeholder():
    german = shipped_language("de").words
    assert german.keys() == english().keys()
    for key, text in german.items():
        assert set(placeholders_in(text)) <= set(placeholders_in(english()[key]))
