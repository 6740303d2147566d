"""The check that every page passes: axe-core's WCAG A and AA rules, and a walk through it with the
Tab key.
"""

import pytest

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
MOST_TABS = 100

# Notes the controls on show. Each is struck off when it, or another button of its radio group,
# takes the focus.
WATCH = """() => {
  const scope = document.querySelector(":modal") ?? document.body;
  const shown = (selector) => [...scope.querySelectorAll(selector)].filter((node) =>
    node.checkVisibility({ visibilityProperty: true }) && !node.closest("[inert], :disabled"));
  const controls =
    "a[href], button, input, select, textarea, summary, [tabindex]:not([tabindex='-1'])";
  const pointed = (node) => getComputedStyle(node).cursor === "pointer";
  // The cover of input.js is there for half a second after a click, and is no control.
  const mouseOnly = shown(":not(#cover)").filter((node) =>
    (node.onclick || node.onpointerdown || pointed(node)) && !node.closest(`${controls}, label`));
  const start = { focus: document.activeElement, left: scrollX, top: scrollY };
  window.tabWalk = { waiting: [...shown(controls), ...mouseOnly], unmarked: new Set(), start };
}"""
STRIKE_OFF = """() => {
  const focused = document.activeElement;
  const ringed = (node) => node && getComputedStyle(node).outlineStyle !== "none";
  const isReached = (control) =>
    control === focused || (control.type === "radio" && control.name === focused.name);
  if (tabWalk.waiting.includes(focused) && !ringed(focused) && !ringed(focused.closest("label"))) {
    tabWalk.unmarked.add(focused);
  }
  tabWalk.waiting = tabWalk.waiting.filter(
    (control) => control.isConnected && !control.disabled && !isReached(control),
  );
  return tabWalk.waiting.length;
}"""
FAULTS = """() => {
  const named = (node) => node.outerHTML.slice(0, 150);
  document.activeElement.blur();
  tabWalk.start.focus.focus();
  scrollTo(tabWalk.start);
  return [
    ...tabWalk.waiting.map((node) => `the Tab key never reaches ${named(node)}`),
    ...[...tabWalk.unmarked].map((node) => `no outline shows the focus on ${named(node)}`),
  ];
}"""


def assert_accessible(page):
    """Check what `page` shows now.

    It changes nothing there. A frame's content needs a check of its own.
    """
    faults = axe_faults(page) + keyboard_faults(page)
    assert not faults, "\n".join(faults)


def axe_faults(page):
    axe = pytest.importorskip(
        "axe_playwright_python.sync_playwright", reason="axe-core is not installed"
    ).Axe()
    options = {"runOnly": WCAG, "resultTypes": ["violations"], "iframes": False, "preload": False}
    violations = axe.run(page, options=options).response["violations"]
    return [
        f"{rule['id']}: {node['html'][:150]}\n{node['failureSummary']}"
        for rule in violations
        for node in rule["nodes"]
    ]


def keyboard_faults(page):
    page.evaluate(WATCH)
    for _ in range(MOST_TABS):
        page.keyboard.press("Tab")
        if not page.evaluate(STRIKE_OFF):
            break
    return page.evaluate(FAULTS)
