"""Reads XML as urdfdom does: lax about characters and namespaces, and strict about every tag being closed."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from bs4 import UnicodeDammit

from ik_node.errors import ModelError

DEEPEST = 500  # levels of elements, as in urdfdom's TinyXML-2

# What urdfdom takes and the XML standard does not, each with its standard spelling. A recovering parser is no
# substitute: it also closes the tags of a file that was cut short, which would load as part of a robot.
_ATTRIBUTE = r"""\s*[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*')"""
_SKIPPED = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!(?!\[CDATA\[)[^<>]*>?|</robot>(?=\s*</robot>\s*\Z)"
_MARKUP = re.compile(rf"(<!\[CDATA\[.*?(?:]]>|\Z))|({_SKIPPED})|<\s*([\w:.-]+)((?:{_ATTRIBUTE})*)|]]>", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]|&#(?:[12]?\d|3[01]|x1?[\da-fA-F]);")


def parse(content: str | bytes, origin: str) -> Element:
    """The <robot> element. Names keep their prefixes, as in `xacro:macro`. `origin` names the file in errors."""
    data = content.encode() if isinstance(content, str) else content
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    text = _BARE_AMPERSAND.sub("&amp;", _MARKUP.sub(_standard, _CONTROL.sub(" ", text)))
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(f"<file>{text}</file>", True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)} on line {error.lineno}"
        raise ModelError(f"{origin} is not valid XML, or is cut short: {cause}") from None
    level = list(file := builder.close())
    for _ in range(DEEPEST):
        level = [child for element in level for child in element]
    if level:
        raise ModelError(f"{origin} has elements nested deeper than the limit of {DEEPEST}")
    if (robot := file.find("robot")) is None:
        cause = f"it starts with <{file[0].tag}>, not <robot>" if len(file) else "it is not valid XML"
        raise ModelError(f"{origin} is not a URDF: {cause}")
    if any(each.tag in ("link", "joint") for top in file if top is not robot for each in top.iter()):
        raise ModelError(f"{origin} has a link or a joint outside its <robot>")
    robot.tail = None
    return robot


def _standard(match: re.Match[str]) -> str:
    verbatim, skipped, tag, attributes = match.groups()
    if tag:
        escaped = attributes.replace("<", "&lt;").replace(">", "&gt;")
        return " ".join([f"<{tag}", *re.findall(_ATTRIBUTE, escaped)])
    if skipped:
        return "\n" * skipped.count("\n")  # so that errors have the right line
    return verbatim or "]]&gt;"
