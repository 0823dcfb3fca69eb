"""The log and the faults, for a test in another process."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from .wire import Reply, Request, json_reply

if TYPE_CHECKING:
    from .stub import HubStub


def read_log(hub: HubStub, request: Request) -> Reply:
    return json_reply([asdict(entry) for entry in hub.log])


def add_fault(hub: HubStub, request: Request) -> Reply:
    hub.fail(**json.loads(request.body))
    return json_reply({})
