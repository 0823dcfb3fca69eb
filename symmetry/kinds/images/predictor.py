"""What the task test sees of whole images."""

from ..whole_rows import WholeRows


class WholeImages(WholeRows):
    pass
