"""Steps that many browser tests share."""

import os
from pathlib import Path

MAX_PAGES = 1000


def fill_form(page, *answers):
    """Tick those of `answers` that are offered, or else a question's first option, and submit."""
    form = page.wait_for_selector("form.sheet")
    for question in form.query_selector_all("fieldset:has(.option)"):
        options = question.query_selector_all(".option")
        wanted = [option for option in options if option.inner_text().strip() in answers]
        (wanted or options)[0].click()
    form.query_selector("button.primary").click()
    form.wait_for_element_state("hidden")


# One call a page, as a whole study by separate clicks is slow. It resolves once the next page is
# drawn.
GO_ON = """(wanted) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("the next page did not show within a minute")), 60000);
  const observer = new MutationObserver(() => resolve());
  observer.observe(document.body, { attributeFilter: ["data-ticket"] });
  const form = document.querySelector("form.sheet");
  const isWanted = ({ value }) => wanted.includes(value);
  const pick = (offered) => (offered.find(isWanted) ?? offered[0])?.click();
  for (const question of form?.querySelectorAll("fieldset") ?? []) {
    pick([...question.querySelectorAll("[type=radio]")]);
  }
  for (const slider of form?.querySelectorAll(".untouched [type=range]") ?? []) {
    slider.value = 0;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
  pick([...(form ?? document.querySelector("#moves")).querySelectorAll("button:not(.clear)")]);
})"""

# Puts a game's picture into the page as SVG, at the same size, so that its parts can be measured.
UNPACK_PICTURE = """() => {
  const image = document.querySelector(".game-picture");
  if (!image) return;
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const file = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml");
  const svg = document.importNode(file.documentElement, true);
  Object.assign(svg.style, { width: `${image.width}px`, height: "auto", maxHeight: "none" });
  for (const text of svg.querySelectorAll("text")) {
    text.style.font = `${text.getAttribute("font-size")}px sans-serif`;
  }
  image.replaceWith(svg);
}"""


def is_loaded(picture):
    return picture.evaluate("(image) => image.decode().then(() => image.naturalWidth > 0)")


def go_to(page, selector, *wanted):
    """Go on until `selector` shows, giving the `wanted` answers and moves where offered."""
    for _ in range(MAX_PAGES):
        if page.locator(selector).count():
            return
        page.evaluate(GO_ON, list(wanted))
    raise AssertionError(f"{selector} did not show within {MAX_PAGES} pages")


def agree(console, reason):
    """Answer the console's open question."""
    console.fill("#reason", reason)
    console.click("#yes")


def keep_picture(page, name):
    """With OPAQUE_PICTURES set to a folder, browser tests leave their screenshots there."""
    if folder := os.environ.get("OPAQUE_PICTURES"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def block_video(page):
    """Painting the camera's frames without a GPU costs as much as simulating the bench."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.setBlockedURLs", {"urls": ["*/camera.jpg"]})


def open_screens(page, screen_url, console_url):
    """Show the participant's screen in `page`, and return the console's tab once every node is
    well.
    """
    console = page.context.new_page()
    for tab, url in ((page, screen_url), (console, console_url)):
        tab.set_default_timeout(300_000)
        if not os.environ.get("OPAQUE_PICTURES"):
            block_video(tab)
        tab.goto(url)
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
