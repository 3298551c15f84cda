"""What a user sees when a library is missing."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from ik_node.cli.main import main

ROOT = Path(__file__).parents[1]
MODULES = re.findall(r'= (ik_node[\w.]+):main"', (ROOT / "setup.py").read_text())


def without(library, code):
    script = f"import sys; sys.modules[{library!r}] = None\n{code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize("module", [*MODULES, "ik_node.__main__"])
def test_every_entry_point_says_in_one_line_that_pinocchio_is_missing(module):
    run = without("pinocchio", f"from {module} import main")
    assert run.returncode == 1 and re.fullmatch(r"ik-node: error: .*pinocchio.*rosdep install.*\n", run.stderr)


def test_a_program_can_still_catch_the_import_error_and_keeps_its_own_tracebacks():
    run = without("pinocchio", "try: import ik_node\nexcept ImportError: 1 / 0")
    assert "Traceback" in run.stderr and run.stderr.endswith("ZeroDivisionError: division by zero\n")


def test_it_solves_without_daqp():
    run = without(
        "daqp",
        "from ik_node import *\nprint(Pipeline(Model.load('avatar')).step(next(iter(Performer()))).solution.failed)",
    )
    assert run.stdout == "False\n", run.stderr


def test_without_mujoco_the_simulator_names_the_command_that_installs_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    assert main(["urdf", "--json", "--simulate"]) == 1
    assert "`pip install mujoco`" in capsys.readouterr().err
