"""`python -m tests.toy` is `symaudit` with one more kind, test and setting, from outside."""

import sys
from pathlib import Path

from symaudit.symmetry.kinds import KINDS

from .signals import SIGNALS

KINDS.append(SIGNALS)

# From here on, modules read the tables as they are imported.
from symaudit.tasks.audits import TESTS  # noqa: E402

from .slope import SlopeTest  # noqa: E402

TESTS.append(SlopeTest())

from symaudit.flows.cli import main  # noqa: E402
from symaudit.tasks.loading import readers  # noqa: E402

readers.__path__.append(str(Path(__file__).with_name("readers")))
sys.exit(main())
