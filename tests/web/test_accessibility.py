from tests.support.accessibility import axe_faults, keyboard_faults


def faults(page, body):
    page.set_content(f'<html lang="en"><title>A page</title><main>{body}</main></html>')
    return "\n".join(axe_faults(page) + keyboard_faults(page))


def test_a_sound_page_has_no_fault(page):
    radios = (
        '<label><input type="radio" name="a">Yes</label><label><input type="radio"'
        ' name="a">No</label>'
    )
    assert not faults(page, f"{radios}<button>Go</button><button disabled>Wait</button>")


def test_the_check_finds_each_kind_of_fault(page):
    parts = {
        "color-contrast": '<p style="color: #ccc">Pale words</p>',
        "label: <input": "<input>",
        "never reaches <p": '<p onclick="go()">Go</p>',
        "no outline shows the focus on <button": '<button style="outline: none">Go</button>',
    }
    found = faults(page, "".join(parts.values()))
    assert [fault for fault in parts if fault not in found] == []
