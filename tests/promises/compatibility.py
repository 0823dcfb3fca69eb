"""What a later release may change: it may add, and nothing else. Each check lists the breaks."""

import dataclasses
import inspect
from inspect import Parameter
from types import NoneType, UnionType
from typing import Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from symaudit.flows import Settings

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def lost(old, new, path=""):
    """The places where the JSON value `new` lacks or alters something of `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{path}.{key}" for key in old if key not in new]
        shared = (key for key in old if key in new)
        return missing + [at for key in shared for at in lost(old[key], new[key], f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for i in range(len(old)) for at in lost(old[i], new[i], f"{path}[{i}]")]
    return [] if new == old else [path]


def key_paths(value, path=""):
    """Every key of a JSON value, such as `.local[].m`, whatever it holds."""
    if isinstance(value, dict):
        inner = (key_paths(each, f"{path}.{key}") for key, each in value.items())
        return {f"{path}.{key}" for key in value}.union(*inner)
    if isinstance(value, list):
        return set().union(*(key_paths(each, f"{path}[]") for each in value))
    return set()


def broken_calls(promised, function):
    """Why a call that fitted the parameters `promised`, such as "(a, *, b=1)", may not fit now."""
    old = inspect.signature(eval(f"lambda {promised[1:-1]}: None", {"Settings": Settings}))
    new = dict(inspect.signature(function).parameters)
    new.pop("self", None)
    breaks = []
    for position, (name, was) in enumerate(old.parameters.items()):
        now = new.get(name)
        if now is None or now.kind not in (was.kind, Parameter.POSITIONAL_OR_KEYWORD):
            breaks.append(f"{name} cannot be passed as before")
        elif was.kind is not Parameter.KEYWORD_ONLY and list(new).index(name) != position:
            breaks.append(f"{name} has moved")
        elif was.default is not Parameter.empty and not _keeps(
            was.default, _default(function, now)
        ):
            breaks.append(f"{name} has another default")
    added = (now for name, now in new.items() if name not in old.parameters)
    required = (now for now in added if now.default is now.empty and now.kind not in _VARIADIC)
    return breaks + [f"{now.name} is new and required" for now in required]


def broken_uses(promised, annotation, objects):
    """Why code that used a `promised`, such as "list of Report", may fail on an `annotation`.

    `objects` describes each promised class, as in interface.yaml.
    """
    if get_origin(annotation) in (Union, UnionType):
        options = (each for each in get_args(annotation) if each is not NoneType)
        return [found for each in options for found in broken_uses(promised, each, objects)]
    container, _, name = promised.rpartition(" of ")
    if container:
        if getattr(get_origin(annotation), "__name__", None) != container:
            return [f"{annotation} is not a {promised}"]
        return broken_uses(name, get_args(annotation)[-1], objects)

    described, members = objects[name], _members(annotation)
    fields, holds, methods = (described.get(key, {}) for key in ("fields", "holds", "methods"))
    words = (described.get(key, "") for key in ("fields", "attributes", "inherited"))
    names = [*" ".join(words).split(), *methods]
    if missing := [f"{name}.{each} is gone" for each in names if each not in members]:
        return missing
    breaks = []
    if fields and list(_fields(annotation))[: len(fields.split())] != fields.split():
        breaks.append(f"the fields of {name} have moved")
    for method, parameters in methods.items():
        calls = broken_calls(parameters, getattr(annotation, method))
        breaks += [f"{name}.{method}: {found}" for found in calls]
    for member, held in holds.items():
        breaks += broken_uses(held, _type_of(annotation, member), objects)
    return breaks


def result_type(function):
    return function if inspect.isclass(function) else get_type_hints(function)["return"]


def _fields(owner):
    if dataclasses.is_dataclass(owner):
        return {field.name: field for field in dataclasses.fields(owner)}
    return owner.model_fields if inspect.isclass(owner) and issubclass(owner, BaseModel) else {}


def _members(owner):
    return {*dir(owner), *_fields(owner)}


def _type_of(owner, member):
    if member in _fields(owner):
        return get_type_hints(owner)[member]
    accessor = getattr(owner, member)
    return result_type(getattr(accessor, "fget", accessor))


def _keeps(old, new):
    """A list of all that there is, such as the tests, may grow at its end."""
    return (new[: len(old)] if isinstance(old, list) and old else new) == old


def _default(function, parameter):
    factory = getattr(_fields(function).get(parameter.name), "default_factory", None)
    return factory() if callable(factory) else parameter.default
