"""What browser tests do again and again."""

import os
from pathlib import Path


def fill_form(page, *answers):
    """Tick each of `answers` that is on offer, and the first option of every other question, and go
    on.
    """
    form = page.wait_for_selector("form.sheet")
    for question in form.query_selector_all("fieldset:has(.option)"):
        options = question.query_selector_all(".option")
        next(
            (option for option in options if option.inner_text().strip() in answers), options[0]
        ).click()
    form.query_selector("button.primary").click()
    form.wait_for_element_state("hidden")


# One call a page, as a whole study by separate clicks is slow. It resolves once the next page is
# drawn.
GO_ON = """(wanted) => new Promise((resolve) => {
  new MutationObserver(() => resolve()).observe(document.body, { attributeFilter: ["data-ticket"] });
  const form = document.querySelector("form.sheet");
  const pick = (offered) => (offered.find((each) => wanted.includes(each.value)) ?? offered[0])?.click();
  for (const set of form?.querySelectorAll("fieldset") ?? []) pick([...set.querySelectorAll("[type=radio]")]);
  for (const slider of form?.querySelectorAll(".untouched [type=range]") ?? []) {
    slider.value = 0;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
  pick([...(form ?? document.querySelector("#moves")).querySelectorAll("button:not(.clear)")]);
})"""


def go_to(page, selector, *wanted):
    """Go on until `selector` shows, giving the `wanted` answers and moves where they are on
    offer.
    """
    while not page.locator(selector).count():
        page.evaluate(GO_ON, list(wanted))


def agree(console, reason):
    """Answer the console's open question."""
    console.fill("#reason", reason)
    console.click("#yes")


def keep_picture(page, name):
    """With OPAQUE_PICTURES set to a folder, browser tests leave their screenshots there."""
    if folder := os.environ.get("OPAQUE_PICTURES"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def open_screens(page, screen_url, console_url):
    """Show the participant's screen in `page`, and return the console's tab once every node is
    well.
    """
    page.set_default_timeout(90_000)
    page.goto(screen_url)
    console = page.context.new_page()
    console.set_default_timeout(90_000)
    console.goto(console_url)
    console.wait_for_selector("#nodes .well")
    console.wait_for_selector("#nodes .ill", state="detached")
    return console


def enrol(page, console):
    console.fill("#id", "007")
    console.click("#enrol")
    for title in ("Building towers with a robot", "Instructions", "About you"):
        page.wait_for_selector(f"#turn:text('{title}')")
        page.wait_for_selector("#sheet button")
        keep_picture(page, f"form-{title.split()[0].lower()}")
        fill_form(page)
