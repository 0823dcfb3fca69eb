"""Structures from text for a model. A frame that the parser chose counts as the stored pose."""

from functools import partial

from ..columns.probe import Probe
from ..columns.reader import Reading
from .positions_as_stored import WholeClouds
from .text import TextReader


class WholeTextReader(TextReader):
    def start(self, probe: Probe) -> Reading:
        return Reading(WholeClouds(self, partial(self.read, probe=probe)), {self.role: self.field})


READER = WholeTextReader
