import re
import shlex
import shutil
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from ik_node import Frame, Performer, Pose, Settings, TrackerTable
from ik_node.cli.main import main
from ik_node.devices.source import Reading
from ik_node.robots.mujoco.mjcf import to_mjcf
from test.actor import STANDING
from test.command.unitree.robots import unitree_urdf, with_fingertips
from test.figures import write_figure
from test.network import free_port
from test.robots import ObedientRobot
from test.skeletons import write_bvh
from test.tables import write_table

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
LINKING_PAGES = [*PAGES, ROOT / "CHANGELOG.md"]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def commands(program, pages=PAGES):
    lines = [
        line
        for page in pages
        for line in re.findall(rf"(?:^    |`)({program} [^`\n]+)", page.read_text().replace("\\\n", ""), re.MULTILINE)
    ]
    return [line for line in dict.fromkeys(lines) if not re.search(r"[A-Z]{4}|\.\.\.", line.partition("#")[0])]


@pytest.fixture(scope="module")
def files(tmp_path_factory, robot):
    """Those that the manual speaks of."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "captures").mkdir()
    for name in ("take.bvh", "captures/walk.bvh"):
        write_bvh(folder / name, [STANDING] * 3)
    for name in ("my_robot.urdf", "g1.urdf"):
        (folder / name).write_text(robot.tree.description.portable_xml())
    (folder / "g1_29dof_rev_1_0.urdf").write_text(unitree_urdf())
    (folder / "g1_29dof_with_hand_rev_1_0.urdf").write_text(with_fingertips(unitree_urdf(hands="dex3")))
    for name in ("my_scene.xml", "g1.xml"):
        (folder / name).write_text(to_mjcf(robot))
    batch = ["solve", "--robot", folder / "g1.xml", "--input", folder / "captures", "--output", folder / "motions"]
    assert main([*map(str, batch), "--layout", "mjlab"]) == 0
    (folder / "my_robot.yaml").write_text("profile: robot")
    (folder / "rig.yaml").write_text("rig: {chains: {arm: {end: left_hand, length: 7}}}")
    write_table(folder / "trackers.csv", list(islice(Performer(), 20)))
    write_table(folder / "targets.csv", [Frame(n / 60, {"rig:arm": Pose(np.array([0.3, 0.2, 1.2]))}) for n in range(5)])
    job, devices = ObedientRobot(robot, 0.01, take=folder / "job.take", robot="robot"), Performer().frame(0).poses
    job.tick(lambda time: devices)
    job.session.engage(job.now)
    assert all(job.tick(lambda time: devices) for _ in range(3))
    write_figure(folder / "me.vrm", vrm=1)
    for name, output in (
        ("avatar", "walk.csv"),
        ("avatar", "joints.csv"),
        ("robot", "motion.csv"),
        (folder / "me.vrm", "dance.glb"),
    ):
        words = ["solve", "--robot", name, "--input", folder / "trackers.csv", "--output", folder / output]
        assert main([*map(str, words), "--profile", "robot" if name == "robot" else "avatar"]) == 0
    return folder


@pytest.fixture
def desk(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "desk"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture
def run(monkeypatch):
    """Runs a command on loopback, with a short performer, and for one frame where it would go on until interrupted."""
    monkeypatch.setattr("ik_node.inputs.Performer", lambda: TrackerTable("trackers.csv"))
    for window in ("window.Window", "live.Live"):
        monkeypatch.setattr(f"ik_node.viewer.{window}.run", lambda self: self.advance(0.01))

    def run(line):
        line, _, output = line.replace("0.0.0.0", "127.0.0.1").replace("192.168.1.20", "127.0.0.1").partition(" > ")
        words = shlex.split(line, comments=True)[1:]
        words += ["--no-browser", "--port", str(free_port())] * (words[0] in ("view", "practice", "twist2"))
        words += ["--set", f"source.port={free_port()}"] * ("--source" in words or words[0] in ("practice", "twist2"))
        words += ["--set", f"twist2.port={free_port()}"] * (words[0] == "twist2")
        if words[0] == "record":
            monkeypatch.setattr(
                "ik_node.devices.webxr.server.WebXrSource.read",
                Mock(side_effect=[Reading({"head": Pose()}), KeyboardInterrupt]),
            )
        if not output:
            return main(words)
        with open(Path(output).name, "w") as file, redirect_stdout(file):
            return main(words)

    return run


@pytest.mark.parametrize(
    "line",
    [
        line
        for line in commands("ik-node", [page for page in PAGES if page != TUTORIAL])
        if len(line.split()) > 2 and not re.fullmatch(r"ik-node solve --\w+", line)  # these only name an option
    ],
)
@pytest.mark.slow
def test_commands_run(line, desk, run, capsys):
    if "twist2" in line:
        pytest.importorskip("test.twist2.stand_in").write_policy("twist2_1017_20k.onnx")
    if "steamvr" in line:  # it gets as far as asking for the runtime
        assert run(line) == 1 and "vr" in capsys.readouterr().err.lower()
    elif " export " in line:  # LeRobot is tested apart
        assert run(line) == 1 and "found no saved episode" in capsys.readouterr().err
    else:
        assert run(line) == 0, capsys.readouterr().err


def wording(line):
    """Without its figures, which depend on the machine."""
    return re.sub(r"-?\d[\d.,]*", "", re.split(r"; reached|, at ", line)[0]).split()


@pytest.mark.slow
def test_the_tutorial_runs_in_order_from_an_empty_folder_and_prints_what_it_shows(tmp_path, monkeypatch, run, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("trackers.csv", list(islice(Performer(), 5)))  # the short performer
    steps = re.findall(r"^    (ik-node [^\n]+)|^```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.MULTILINE | re.DOTALL)
    assert {language for _, language, _ in steps} == {"", "yaml", "python", "text"}
    for command, language, block in steps:
        if command:
            assert run(command) == 0, command
            printed = [wording(line) for line in capsys.readouterr().out.splitlines()]
        elif language == "yaml":
            Path("my_robot.yaml").write_text(block)
        elif language == "python":
            exec(block, {})
        else:
            assert [line for line in block.splitlines() if line != "..." and wording(line) not in printed] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def test_the_architecture_maps_every_folder_and_file_of_the_package():
    folders = (ROOT / "docs/architecture.md").read_text().partition("## Folders")[2]
    package = ROOT / "ik_node"
    names = [f"{path.parent.name}/" for path in package.glob("*/__init__.py")]
    names += [path.name for path in package.glob("[a-z]*.py")]
    assert [name for name in names if f"`{name}`" not in folders] == []


def test_the_command_line_page_lists_every_command(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    names = re.search(r"\{(.+?)\}", capsys.readouterr().out)[1].split(",")
    rows = re.findall(r"^\| (`[^|]+) \|", (ROOT / "docs/files.md").read_text().partition("\n## ")[0], re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(names)


def test_the_settings_page_is_the_schemas(capsys):
    main(["settings"])
    assert capsys.readouterr().out == (ROOT / "docs/settings.md").read_text()


@pytest.mark.parametrize("snippet", blocks("python"))
def test_python_snippets_run(snippet, capsys, desk):
    exec(snippet, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("snippet", blocks("yaml"))
def test_yaml_snippets_are_valid_settings(snippet, tmp_path):
    (tmp_path / "settings.yaml").write_text(snippet)
    assert Settings.load(tmp_path / "settings.yaml") != Settings()


@pytest.mark.parametrize("page", LINKING_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", LINKING_PAGES, ids=lambda page: page.name)
def test_links_to_sections_name_real_headings(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.+)", (page.parent / target if target else page).read_text(), re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
