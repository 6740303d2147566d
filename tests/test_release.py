import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from opaque_ros.cli.main import main

ROOT = Path(__file__).parents[1]


def test_the_command_the_manifest_and_the_citation_give_one_version(capsys):
    (version,) = re.findall(r'version="(.+)"', (ROOT / "setup.py").read_text())
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"opaque_ros {version}\n"
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == version
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == version
