"""The Hub's datasets."""

from dataclasses import dataclass

from huggingface_hub import HfApi, constants

from ..runtime import hub
from ..runtime.steps import step


@dataclass(frozen=True)
class Listed:
    source: str
    revision: str | None

    @property
    def url(self) -> str:
        return f"{constants.ENDPOINT}/datasets/{self.source}"


@step
def list_datasets(author: str | None, search: str | None, tags: list[str]) -> list[Listed]:
    """Every dataset that matches all the filters, through all pages."""
    # The client retries a listing by itself.
    with hub.one_line_errors():
        found = HfApi().list_datasets(author=author, search=search, filter=tags, expand=["sha"])
        # A dataset created meanwhile shifts the pages, so that another one comes twice.
        return list({each.id: Listed(each.id, each.sha) for each in found}.values())
