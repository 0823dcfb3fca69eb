"""Structures from text for a model. A frame that the parser chose counts as the stored pose."""

from ..columns.probe import Probe
from ..columns.reader import Reading
from .positions_as_stored import with_whole_clouds
from .text import TextReader


class WholeTextReader(TextReader):
    def start(self, probe: Probe) -> Reading:
        return with_whole_clouds(super().start(probe))


READER = WholeTextReader
