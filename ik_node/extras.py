"""The libraries that only some features need."""

from importlib.util import find_spec

from ik_node.errors import IkError


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise IkError(f"this needs {module}: pip install '.[{extra}]' in ik_node's folder")
