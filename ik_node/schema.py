"""Declares settings on dataclasses, and fills them from dotted names as ROS parameters have them."""

import dataclasses
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from ik_node.errors import SettingsError, unknown

Section = TypeVar("Section")
ANY_NAME = "NAME"
ANGLE = (-6.3, 6.3)  # radians; a turn either way, so that degrees are refused
_LARGEST = 1e9  # of any number, so that squares and sums stay finite


def setting(
    default: Any,
    meaning: str,
    *,
    choices: tuple[str, ...] = (),
    within: tuple[float, float] = (-math.inf, math.inf),
    lengths: tuple[int, ...] | range = (),
    only: tuple[str, ...] = (),
) -> Any:
    """A dataclass field with its documentation and bounds. `lengths` are those that a list may have.

    `only` is another setting of the same section, and then those of its values under which this one has an effect.
    """
    rules = {"meaning": meaning, "choices": choices, "within": within, "lengths": lengths, "only": only}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=dict, metadata=rules)
    return dataclasses.field(default=default, metadata=rules)


def flatten(tree: Mapping[Any, Any]) -> dict[str, Any]:
    """Nested mappings as one mapping of dotted names. A name that is given twice, in any spelling, is refused."""
    flat = {}
    for name, value in _leaves(tree, ""):
        if name in flat:
            raise SettingsError(f"setting {name} is given twice")
        flat[name] = value
    return flat


def _leaves(tree: Mapping[Any, Any], prefix: str) -> Iterable[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def describe(section: type, prefix: str = "") -> Iterator[tuple[str, "dataclasses.Field[Any]"]]:
    """Every setting of a section by its dotted name, with NAME where the user chooses the key."""
    for field in dataclasses.fields(section):
        kind, name = field.type, prefix + field.name
        if get_origin(kind) is dict:
            kind, name = get_args(kind)[1], f"{name}.{ANY_NAME}"
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            yield from describe(kind, f"{name}.")
        else:
            yield name, field


def changes(section: Any, prefix: str = "") -> dict[str, Any]:
    """The settings of a section that are not at their defaults, by dotted name. `updated` is its inverse."""
    found = dict[str, Any]()
    for field in dataclasses.fields(section):
        name, value = field.name, getattr(section, field.name)
        entries = {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
        for key, each in entries.items():
            if dataclasses.is_dataclass(each):
                found |= changes(each, f"{prefix}{key}.")
                if key != name:  # an entry that has only defaults must still be named
                    stated = ((k, v) for k, v in vars(each).items() if _plain(v) not in (None, []))
                    found |= next({f"{prefix}{key}.{k}": v} for k, v in stated)
            elif _plain(each) != _plain(field.default):
                found[prefix + key] = each
    return found


def validate(section: Any, prefix: str = "") -> None:
    """Checks a section that was built in Python as `updated` would, and gives its values their declared types."""
    defaults = {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(section)
    }
    vars(section).update(vars(updated(_built(section, defaults), flatten(changes(section)), prefix)))


def _built(like: Section, values: Mapping[str, Any]) -> Section:
    """Past its constructor, which may `validate`: settings that are set one by one need not agree until the last."""
    section = object.__new__(type(like))
    vars(section).update(values)
    return section


def _plain(value: Any) -> Any:
    """What a file would have for a path, an array or a tuple."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(map(_plain, value)) if isinstance(value, tuple | list) else value


def updated(section: Section, values: Mapping[str, Any], prefix: str = "") -> Section:
    """A copy of `section` with these dotted names set. Each is checked, and one that has no effect is refused.

    `prefix` is the section's own dotted name, for errors.
    """
    for name, value in values.items():
        try:
            section = _built(section, vars(section) | _changed_field(section, name, _plain(value)))
        except KeyError:
            known = [known for known, _ in describe(type(section))]
            if value in (None, {}):
                if any(each.startswith(f"{name}.") for each in known):
                    continue  # a heading with nothing under it
                if any(each.startswith(f"{name.rpartition('.')[0]}.{ANY_NAME}.") for each in known):
                    raise SettingsError(f"{name} is empty: indent its settings under it, or remove it") from None
            raise SettingsError(unknown("setting", name, known)) from None
        except ValueError as error:
            raise SettingsError(f"setting {prefix}{name} must be {error}, not {value!r}") from None
    for name in values:
        _check_has_effect(section, name, name)
    return section


def _check_has_effect(section: Any, name: str, whole_name: str) -> None:
    first, _, rest = name.partition(".")
    current = getattr(section, first)
    if isinstance(current, dict):
        key, _, rest = rest.rpartition(".")
        current = current.get(key)
    if rest and dataclasses.is_dataclass(current):
        _check_has_effect(current, rest, whole_name)
    elif only := section.__dataclass_fields__[first].metadata.get("only"):
        other, *choices = only
        if (chosen := getattr(section, other)) not in choices:
            raise SettingsError(f"setting {whole_name} is for the {other} {' or '.join(choices)}, not {chosen}")


def _with(section: Any, name: str, value: Any) -> Any:
    return dataclasses.replace(section, **_changed_field(section, name, value))


def _changed_field(section: Any, name: str, value: Any) -> dict[str, Any]:
    first, _, rest = name.partition(".")
    field = {field.name: field for field in dataclasses.fields(section)}[first]
    current = getattr(section, first)
    if bool(rest) != (isinstance(current, dict) or dataclasses.is_dataclass(current)):
        raise KeyError(name)
    if not rest:
        new = _checked(value, field.type, field.metadata)
    elif not isinstance(current, dict):
        new = _with(current, rest, value)
    elif isinstance(entry := get_args(field.type)[1], type) and dataclasses.is_dataclass(entry):
        key, _, leaf = rest.rpartition(".")  # a link's name may hold dots
        if not key:
            raise KeyError(name)
        new = {**current, key: _with(current.get(key, entry()), leaf, value)}
    else:
        new = {**current, rest: _checked(value, entry, field.metadata)}
    return {first: new}


def _checked(value: Any, kind: Any, rules: Mapping[str, Any]) -> Any:
    if isinstance(kind, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
    if get_origin(kind) is tuple:
        items = list(value) if isinstance(value, list | tuple) else [value]
        lengths = rules["lengths"]
        if lengths and len(items) not in lengths:
            raise ValueError(f"a list of {' or '.join(map(str, lengths[:3]))}{' ...' * (len(lengths) > 3)} values")
        return tuple(_checked(item, get_args(kind)[0], rules) for item in items)
    if kind is bool:
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if kind is str:
        if rules["choices"] and value not in rules["choices"]:
            raise ValueError(f"one of {', '.join(rules['choices'])}")
        if not isinstance(value, str | int | float):
            raise ValueError("text")
        return str(value)
    low, high = rules["within"]
    is_number = isinstance(value, int | kind) and not isinstance(value, bool) and abs(value) <= _LARGEST
    if not (is_number and low <= value <= high):
        bounds = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        units = " (in metres, radians and seconds)" if kind is float else ""
        raise ValueError(f"a {'whole ' if kind is int else ''}number{bounds}{units}")
    return kind(value)
