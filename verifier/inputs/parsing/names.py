"""Qualified names of tables and views."""

from __future__ import annotations

import re

from verifier.inputs.parsing.text import tokens

Name = tuple[str, ...]
"""Its parts, as they are spelled."""


def unquoted(word: str) -> str:
    return word[1:-1].replace("``", "`") if word.startswith("`") else word


def name_of(text: str) -> Name:
    glued = re.findall(r"(?:`[^`]*`)+|\w+", " ".join(t[0] for t in tokens(text)).replace("` `", "``"))
    return tuple(map(unquoted, glued))


def folded(name: Name) -> Name:
    """In lower case, as Spark compares names."""
    return tuple(part.lower() for part in name)


def dotted(name: Name) -> str:
    return ".".join(name)


def end_alike(one: Name, other: Name) -> bool:
    """Whether one is the other with more qualifiers."""
    return one[-len(other) :] == other[-len(one) :]
