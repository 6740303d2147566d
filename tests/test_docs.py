"""Follows each page of the docs as a reader would, and checks its links.

A page's `sh` and `python` blocks run in order, in one empty folder. A comment on the line above a
block changes that: `<!-- not run: REASON -->` passes over it, and `<!-- file: NAME -->` saves it.
"""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?: *<!-- (?P<directive>not run|file): (?P<argument>[^\n]+?) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```",
    re.MULTILINE | re.DOTALL,
)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
READER = "from tests.support.docs_reader import follow; follow(globals())"
PAGE_TIMEOUT = 600  # s


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_of(page):
    found = BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [block for block in found if block["directive"] != "not run"]


def is_runnable(block):
    return block["language"] in ("sh", "python") and block["directive"] is None


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def run_in_empty_folder(tmp_path):
    """Runs a command in `tmp_path`, with this checkout's `opaque` on the PATH."""
    programs = tmp_path / ".bin"
    programs.mkdir()
    for name, options in (("opaque", "-m opaque_ros"), ("python", "")):
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {options} "$@"\n')
        (programs / name).chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([str(programs), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")]),
    }

    def run(*command):
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PAGE_TIMEOUT,
        )
        assert result.returncode == 0, result.stderr

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(is_runnable, blocks_of(page)))], ids=name_of
)
def test_the_commands_and_python_of_a_page_run(page, run_in_empty_folder):
    steps = [
        (block["language"], block["argument"], textwrap.dedent(block["code"]))
        for block in blocks_of(page)
        if is_runnable(block) or block["directive"] == "file"
    ]
    run_in_empty_folder(sys.executable, "-c", READER, json.dumps(steps))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in LINK.findall(prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}" if anchor else path)
    assert not broken


def test_the_readme_lists_every_page():
    linked = {(ROOT / path).resolve() for path, _ in LINK.findall(prose_of(ROOT / "README.md"))}
    assert [name_of(page) for page in PAGES[1:] if page.resolve() not in linked] == []
