from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from opaque_ros.web import online
from tests.support.online_site import LINK, Site


@pytest.fixture
def serve(tmp_path, plans, monkeypatch):
    monkeypatch.setattr(online, "REQUESTS_A_SECOND", 1000)
    with ExitStack() as stack:

        def start(name="driving", last=(), **recruiting):
            protocol = replace(
                plans[name].protocol,
                closing=last,
                recruiting=replace(plans[name].protocol.recruiting, **recruiting),
            )
            return stack.enter_context(
                closing(Site(tmp_path / "online.sqlite", replace(plans[name], protocol=protocol)))
            )

        yield start


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves a plan of the test's own."""
    monkeypatch.setattr(online, "REQUESTS_A_SECOND", 1000)
    with ExitStack() as stack:
        yield lambda plan: stack.enter_context(closing(Site(tmp_path / "online.sqlite", plan)))


@pytest.fixture
def visit(page, host):
    """Serves a plan, and opens its first page."""

    def start(plan):
        site = host(plan)
        page.goto(site.url + LINK)
        page.wait_for_selector("form.sheet")
        return site

    return start
