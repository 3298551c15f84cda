"""Picks ik_node's parameters from a ROS parameter file or plain YAML, and refuses any that would be dropped."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ik_node.errors import SettingsError
from ik_node.formats.yaml_file import read_yaml
from ik_node.schema import flatten

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_SECTION = re.compile(r"(?:(.*?)\.)?ros__parameters(?:\.(.*))?")
_WILDCARDS = {"*": r"/\w+", "**": r"(/\w+)*"}
_EVERY_NODE = "/**"


@dataclass(frozen=True)
class ParameterFile:
    """A settings file, and the ROS namespace that it is read for, if one is given."""

    path: Path
    namespace: str = ""

    def values(self, is_setting: Callable[[str, Any], bool]) -> dict[str, Any]:
        """By dotted name. Other nodes' sections are skipped, unless `is_setting` finds one of ours there."""
        sections = self._sections()
        ours = [node for node in sections if node.endswith(("/ik_node", "/*", "/**"))]
        for node in sections:
            strays = [name for name, value in sections[node].items() if node not in ours and is_setting(name, value)]
            if strays or not ours:
                what = ", ".join(strays or list(sections[node])[:3])
                raise SettingsError(f"{self.path} sets {what} for the node {node}: name that section /**/ik_node")
        values: dict[str, Any] = {}
        for node in self._in_namespace(ours):
            for name, value in sections[node].items():
                if name in values and values[name] != value:
                    raise SettingsError(f"{self.path}: setting {name} is given twice, the second time under {node}")
                values[name] = value
        return values

    def check_reaches(self, node_name: str, is_setting: Callable[[str, Any], bool]) -> None:
        """Refuses a file whose settings ROS would give to no node of this full name. Several robots may share one."""
        sections = self._sections()
        if any(_matches(node, node_name) and node.strip("/*") for node in sections):
            return
        for node, values in sections.items():
            for name, value in values.items():
                if is_setting(name, value) and not _matches(node, node_name) and "/ik_node_" not in node:
                    raise SettingsError(f"{self.path} sets {name} for the node {node}, but this one is {node_name}")

    def _sections(self) -> dict[str, dict[str, Any]]:
        """By the node's full name, which may have wildcards. Plain YAML is for every node."""
        sections: dict[str, dict[str, Any]] = {}
        for key, value in flatten(read_yaml(self.path)).items():
            node, name = match.groups() if (match := _SECTION.fullmatch(key)) else (None, key)
            section = sections.setdefault("/" + "/".join(re.findall(r"[^./]+", node or _EVERY_NODE)), {})
            if name in section:
                raise SettingsError(f"{self.path}: setting {name} is given twice")
            if name:
                section[name] = value
            elif value:
                raise SettingsError(f"{self.path}: {key} should hold lines of the form `name: value`")
        return sections

    def _in_namespace(self, nodes: list[str]) -> list[str]:
        """Sections that name no namespace apply in any. So do all, if the file is about one robot and none is asked."""
        homes = {node: node.rpartition("/")[0] for node in nodes if node.rpartition("/")[0].strip("/*")}
        if not homes:
            return nodes
        robots = {re.sub(r"/\*+", "", home) for home in homes.values()} | ({"/"} if "/ik_node" in nodes else set())
        if len(robots) == 1 and not self.namespace:
            return nodes
        name = "/".join(("", *filter(None, self.namespace.split("/")), "ik_node"))
        chosen = [node for node in nodes if _matches(node, name) or not node.strip("/*")]
        if not any(node in homes or node == "/ik_node" for node in chosen):
            remedy = f"not for {name}" if self.namespace else "so choose one with namespace:=, or give each a file"
            raise SettingsError(f"{self.path} has settings for {' and '.join(homes)}, {remedy}")
        return chosen


def _matches(pattern: str, node_name: str) -> bool:
    """By ROS's rule: * is one part of a name, and ** is any number."""
    parts = (_WILDCARDS.get(part, f"/{re.escape(part)}") for part in pattern.split("/")[1:])
    return bool(re.fullmatch("".join(parts), node_name))
