"""What browser tests do again and again."""

import os
from pathlib import Path


def fill_form(page, *answers):
    """Tick each of `answers` that is on offer, and the first option of every other question, and go on."""
    form = page.wait_for_selector("form.sheet")
    for question in form.query_selector_all("fieldset:has(.option)"):
        options = question.query_selector_all(".option")
        next((option for option in options if option.inner_text().strip() in answers), options[0]).click()
    form.query_selector("button").click()
    form.wait_for_element_state("hidden")


def keep_picture(page, name):
    """With OPAQUE_PICTURES set to a folder, browser tests leave their screenshots there."""
    if folder := os.environ.get("OPAQUE_PICTURES"):
        page.screenshot(path=Path(folder) / f"{name}.png")
