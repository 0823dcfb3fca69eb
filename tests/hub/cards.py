"""The front matter of dataset cards."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from .wire import Reply, Request, json_reply

if TYPE_CHECKING:
    from .stub import HubStub


def front_matter(text: str) -> dict[str, list[str]]:
    """Read the top-level keys of a card whose values are scalars or lists of scalars."""
    block = re.match(r"\s*---\r?\n(.*?)\r?\n---", text, re.DOTALL)
    found: dict[str, list[str]] = {}
    key = ""
    for line in block[1].splitlines() if block else []:
        if entry := re.fullmatch(r"(\w+):\s*(.*?)\s*", line):
            key, value = entry.groups()
            parts = value[1:-1].split(",") if value.startswith("[") else [value]
            found[key] = [part.strip(" '\"") for part in parts if part.strip()]
        elif key and (item := re.fullmatch(r"\s*- +(.+?)\s*", line)):
            found[key].append(item[1].strip("'\""))
    return found


def validate_yaml(hub: HubStub, request: Request) -> Reply:
    text = json.loads(request.body)["content"]
    block = re.match(r"\s*---\r?\n(.*?)\r?\n---", text, re.DOTALL)
    problems = [
        {"message": f"Invalid YAML in README.md: {line!r}"}
        for line in (block[1].splitlines() if block else [])
        if line.startswith("\t") or not re.match(r"$|[ #-]|[^:]+:( |$)", line)
    ]
    return json_reply({"errors": problems, "warnings": []}, 400 if problems else 200)
