import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "examples"
# The least and the most of each figure in millimetres that an example prints.
FIGURES = {
    "04": [(300, 400), (0, 3)],
    "05": [(200, 400)],
    "06": [(250, 350), (0, 1)],
    "07": [(0, 1)],
    "08": [(5, 25)],
    "09": [(370, 420)],
    "10": [(0, 1)],
    "11": [(0, 3)],
}


@pytest.mark.parametrize("example", sorted(FOLDER.glob("[0-9]*.py")), ids=lambda path: path.name)
def test_an_example_runs_from_any_folder_and_does_what_it_says(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)
    runpy.run_path(str(example))
    figures = [float(figure) for figure in re.findall(r"([\d.]+) mm", capsys.readouterr().out)]
    assert figures
    for figure, (least, most) in zip(figures, FIGURES.get(example.name[:2], ()), strict=False):
        assert least <= figure <= most
