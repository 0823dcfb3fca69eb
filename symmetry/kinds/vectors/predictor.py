"""What the task test sees of whole vectors."""

from ..whole_rows import WholeRows


class WholeVectors(WholeRows):
    pass
