"""What a command's first audit can do before its flow has a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from ..loading import Target
from ..runtime.environment import home
from ..servers.orchestration import must_start_server
from ..settings.model import Settings
from .ahead import reading_ahead
from .job import Job


@contextmanager
def head_start(target: Target, settings: Settings, use_cache: bool) -> Iterator[None]:
    """Unless the audit is cached, import torch for a flow within the block.

    If that must wait for its server, the rows are read meanwhile.
    """
    job = Job(target, settings, home(), use_cache)
    with reading_ahead() as ahead:
        if job.must_read:
            if must_start_server():
                ahead.start(lambda: job)
            import_module("torch")
        yield
