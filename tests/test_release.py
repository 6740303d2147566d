import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import opaque_ros
from opaque_ros.cli.main import main
from opaque_ros.errors import MissingComponent
from opaque_ros.extras import explain_missing_extras

ROOT = Path(__file__).parents[1]
ALWAYS_THERE = {
    *sys.stdlib_module_names,
    "opaque_ros",
    "jinja2",
    "matplotlib",
    "numpy",
    "tqdm",
    "yaml",
}
ONLY_FROM_ROSDEP = {
    "control_msgs",
    "controller_manager_msgs",
    "launch",
    "launch_ros",
    "moveit",
    "moveit_msgs",
    "rosbag2_py",
    "shape_msgs",
    "tf2_msgs",
    "xacro",
}
IMPORT = re.compile(r"^ *(?:import (\w+)|from (\w+)\S* import )", re.MULTILINE)


def test_the_command_the_manifest_and_the_citation_give_one_version(capsys):
    version = opaque_ros.__version__
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"opaque_ros {version}\n"
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == version
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == version


def test_every_optional_package_that_is_imported_names_its_extra():
    sources = (path.read_text() for path in (ROOT / "opaque_ros").rglob("*.py"))
    imported = {"".join(names) for source in sources for names in IMPORT.findall(source)}
    assert "mistune" in imported
    for name in sorted(imported - ALWAYS_THERE - ONLY_FROM_ROSDEP):
        with pytest.raises(MissingComponent, match=name), explain_missing_extras():
            raise ModuleNotFoundError(name, name=name)


@pytest.mark.parametrize(
    ("command", "absent", "extra"),
    [
        ("demo", ["scipy", "rclpy"], "demo"),
        ("demo", ["scipy"], "study"),
        ("replay bags", ["cv2"], "replay"),
        ("study schedule towers", ["mistune"], "study"),
    ],
)
def test_a_command_names_the_one_extra_that_it_needs_but_never_a_second_ros(command, absent, extra):
    if command == "demo" and "rclpy" not in absent:
        pytest.importorskip("rclpy", reason="ROS is not installed")
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from opaque_ros.cli.main import main; sys.exit(main())"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, *command.split()],
        capture_output=True,
        text=True,
        timeout=120,
        cwd=ROOT,
    )
    assert result.returncode == 2
    assert f"pip install '.[{extra}]'" in result.stderr


@pytest.mark.slow
def test_an_editable_install_works_from_the_folder_above_the_clone(tmp_path):
    program = f"""
import sys, types
sys.modules["opaque_ros"] = types.ModuleType("opaque_ros")
sys.modules["opaque_ros"].__path__ = [{str(ROOT / "opaque_ros")!r}]
from opaque_ros.cli.main import main
sys.exit(main(["study", "preregister", "towers", "--output", "plan.html"]))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=120)
    assert f"opaque_ros {opaque_ros.__version__}" in (tmp_path / "plan.html").read_text()
