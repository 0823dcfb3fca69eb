"""What a scheduled pass needs: the Hub's listing, a memory, and a policy for publishing."""

from ..runtime.environment import configured_imports

with configured_imports():
    import huggingface_hub.constants  # noqa: F401
