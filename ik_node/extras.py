"""One line that says what to install, when a library is missing."""

import sys
from importlib.util import find_spec
from typing import Any

from ik_node.errors import IkError

# Where pip needs more than the module's name.
_PACKAGES = {
    "pythonosc": "python-osc",
    "lerobot": "'lerobot[dataset]'",
    "viser": "'viser>=1.1,<1.2' trimesh pycollada",
}


def require_extra(extra: str, *modules: str) -> None:
    """Raises an IkError unless these modules, which only some features need, are installed."""
    for module in modules:
        if not find_spec(module):
            # The library alone: in a ROS workspace, the extra would also replace the system's numpy and Pinocchio.
            command = f"pip install {_PACKAGES.get(module, module)}"
            raise IkError(
                f"this needs {module}, of the `{extra}` extra: `{command}` for {sys.executable}. "
                "With ROS, see 'Libraries that rosdep lacks' in docs/ros.md"
            )


def explain_if_uncaught(missing: ImportError) -> None:
    """Every entry point imports the package before any code of its own runs, so none of them could catch this."""
    usual = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: Any) -> Any:
        if error is not missing:
            return usual(kind, error, traceback)
        cause = " ".join(str(error).split())
        remedy = "run `rosdep install --from-paths src --ignore-src`, or `pip install .` in ik_node's folder"
        return print(f"ik-node: error: {sys.executable} lacks a library ({cause}): {remedy}", file=sys.stderr)

    sys.excepthook = report
