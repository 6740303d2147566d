import pytest

from opaque_ros.study.protocol.markup import parse_markdown, walk


def only(tag, text, inline):
    (span,) = (span for span in walk(parse_markdown(text, inline)) if span.tag == tag)
    return span


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("typed", ["[the form]({})", "<{}>", "**[the form]({})**"])
@pytest.mark.parametrize("query", ["x=1&y=2", "id=7&copy=1&reg=2&lt=3", "q=a%26b&amp=1"])
def test_a_link_keeps_its_query(query, typed, inline):
    address = f"https://example.org/form?{query}"
    assert only("a", typed.format(address), inline).address == address


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("code", ["x < 3", 'a && "b" > c', "&lt; &amp; &copy"])
def test_code_stays_as_it_was_typed(code, inline):
    assert only("code", f"Type `{code}` there.", inline).text == code


def test_a_picture_keeps_its_file_name_and_description():
    picture = only("img", "![Q&A, `a<b`](pictures/q&a.png)", inline=False)
    assert (picture.text, picture.address) == ("Q&A, a<b", "pictures/q&a.png")
