"""The features of the copy's columns, such as the names of classes, as `datasets` writes them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa

from ...symmetry.errors import InputError
from ..loading.formats.arrow import columns_of, is_list
from ..loading.records import Column
from ..loading.sources.card import declared_columns
from .arrow_values import MEDIA, innermost
from .media import Media
from .stored import StoredSplit


def known_columns(splits: Sequence[StoredSplit], schema: pa.Schema) -> dict[str, Column]:
    """Each leaf, with the classes and the role that its files or its card declare."""
    columns = columns_of(schema, None)
    for split in splits:
        card = dict(declared_columns(split.opened.around.card.get("features")))
        for name, column in columns.items():
            stored = split.columns.get(name, column)
            classes = card.get(name, stored).classes or stored.classes
            if classes and column.classes not in (None, classes):
                raise InputError(
                    f"The splits number the classes of {name!r} differently; copy one at a time "
                    "with --split."
                )
            # Only its feature tells a recording from an image.
            kind = "other" if split.features and stored.kind == "other" else column.kind
            columns[name] = Column(kind, classes or column.classes, column.role or stored.role)
    return columns


def text_classes(
    splits: Sequence[StoredSplit], schema: pa.Schema, columns: Mapping[str, Column]
) -> dict[str, Sequence[str]]:
    """For the columns of text that `load_dataset` would give as a ClassLabel."""
    texts = [field.name for field in schema if field.type == pa.string()]
    found: dict[str, Sequence[str]] = {n: names for n in texts if (names := columns[n].classes)}
    if "label" in texts and all(split.folders is not None for split in splits):
        found.setdefault("label", sorted({name for s in splits for name in s.folders or ()}))
    return found


def features_for(
    splits: Sequence[StoredSplit],
    columns: Mapping[str, Column],
    types: Mapping[str, pa.DataType],
    classes: Mapping[str, Sequence[str]],
    media: Media,
) -> dict[str, Any]:
    """types: of the copy's leaves. classes: the `text_classes`."""
    features = {name: each for split in splits[::-1] for name, each in split.features.items()}
    features = {
        name: _pruned(each, name, types.keys() - columns.keys()) for name, each in features.items()
    }
    for name, column in columns.items():
        if names := column.classes if pa.types.is_integer(types[name]) else classes.get(name):
            features[name] = {"names": list(names), "_type": "ClassLabel"}
    for name in media.kinds:
        if innermost(stored := types[name]) == MEDIA and not _is_media(features.get(name)):
            features[name] = {"_type": "Nifti" if name in media.scans else "Image"}
            while is_list(stored):
                features[name], stored = (
                    {"feature": features[name], "_type": "List"},
                    stored.value_type,
                )
    return features


def _pruned(feature: Any, name: str, dropped: Collection[str]) -> Any:
    """A record that loses its boxes keeps the names of their classes."""
    if isinstance(feature, list):
        return [_pruned(item, name, dropped) for item in feature]
    if not isinstance(feature, dict) or not any(it.startswith(f"{name}.") for it in dropped):
        return feature
    if isinstance(feature.get("_type"), str):
        return feature | {"feature": _pruned(feature.get("feature"), name, dropped)}
    parts = ((key, f"{name}.{key}") for key in feature)
    kept = {key: _pruned(feature[key], leaf, dropped) for key, leaf in parts if leaf not in dropped}
    return {key: part for key, part in kept.items() if part}


def _is_media(feature: Any) -> bool:
    while isinstance(feature, dict) and "feature" in feature:
        feature = feature["feature"]
    return isinstance(feature, dict) and feature.get("_type") in ("Image", "Nifti")
