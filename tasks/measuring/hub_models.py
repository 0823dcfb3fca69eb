"""Loading a frozen model from the Hub: from safetensors, and with none of its own code."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ...symmetry.errors import SetupError


@contextmanager
def fetching(model: str, scorer: str) -> Iterator[None]:
    """Whatever keeps the model from loading is a fault of the set-up, and none of the data."""
    if find_spec("transformers") is None:
        raise SetupError(
            f'The {scorer} scorer is an extra; run `pip install ".[{scorer}]"` in the clone.'
        )
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        raise SetupError(
            f"Could not fetch {model} from the Hub ({type(error).__name__}); check the network "
            "and the Hub's cache, or use the default scorer."
        ) from error
