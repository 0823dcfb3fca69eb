"""What the task test sees of whole clouds."""

from ..whole_rows import WholeRows


class WholeClouds(WholeRows):
    pass
