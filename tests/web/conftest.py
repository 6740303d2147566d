from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from opaque_ros.web import online
from tests.online_site import Site


@pytest.fixture
def serve(tmp_path, plans, monkeypatch):
    monkeypatch.setattr(online, "REQUESTS_A_SECOND", 1000)
    with ExitStack() as stack:

        def start(name="driving", last=(), **recruiting):
            protocol = replace(
                plans[name].protocol, closing=last, recruiting=replace(plans[name].protocol.recruiting, **recruiting)
            )
            return stack.enter_context(
                closing(Site(tmp_path / "online.sqlite", replace(plans[name], protocol=protocol)))
            )

        yield start
