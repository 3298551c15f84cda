"""Libraries that may be missing, and one line that says what to install."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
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


def one_blas_thread() -> AbstractContextManager[Any]:
    """On small matrices more threads only spin. That doubles the CPU time, and on a busy computer multiplies it by six.

    rosdep has no key for threadpoolctl, so a plain workspace goes without.
    """
    return import_module("threadpoolctl").threadpool_limits(1, "blas") if find_spec("threadpoolctl") else nullcontext()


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
