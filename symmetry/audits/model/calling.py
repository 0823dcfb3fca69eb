"""Calling a user's model or ASE calculator, and getting one output per row from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...kinds.model_inputs import Row

# The properties of a potential, by their names in ASE. Without a label, the first is reported.
PROPERTIES = {"forces": "atom-vector", "energy": "scalar", "stress": "tensor", "dipole": "vector"}
ONLY_OUTPUT = "output"

Outputs = dict[str, Any]


class ModelError(InputError):
    """The model failed, or gave something that cannot be tested."""


class Caller:
    """For a function from a list of rows to their outputs. `places` names each row."""

    def __init__(self, model: Any, places: Sequence[str]) -> None:
        self.model, self.places = model, places
        names = getattr(model, "classes", getattr(model, "classes_", None))
        is_listed = isinstance(names, list | tuple | np.ndarray)
        self.classes = [str(name) for name in names] if is_listed else None  # type: ignore[union-attr]

    def __call__(self, rows: Sequence[Row], index: Sequence[int], how: str) -> list[Outputs]:
        """`how` says what was done to the rows. The model gets copies, which it may change."""
        copies = [{k: None if v is None else np.array(v) for k, v in row.items()} for row in rows]
        points = [len(row.get("positions", ())) for row in rows]
        others = f" or one of the {len(rows) - 1} rows with it" * (len(rows) > 1)
        with _blamed(f"{self.places[index[0]]}{others}, {how}"):
            return [self._named(each) for each in _per_row(self.model(copies), points)]

    def _named(self, output: Any) -> Outputs:
        if not isinstance(output, Mapping):
            return {ONLY_OUTPUT: _array(output)}
        if known := [name for name in PROPERTIES if output.get(name) is not None]:
            return {name: _array(output[name]) for name in known}
        self.classes = self.classes or [*map(str, output)]
        scores = {str(name): _array(value) for name, value in output.items()}
        if scores.keys() != set(self.classes) or any(each.size != 1 for each in scores.values()):
            raise ModelError(
                f"The model gives a dict with the keys {', '.join(list(scores)[:6])}; return one "
                f"array, a score for every class, or some of {', '.join(PROPERTIES)}."
            )
        return {ONLY_OUTPUT: np.array([scores[name].item() for name in self.classes])}


class CalculatorCaller(Caller):
    """Asks for the property of `kind`, and for the energy, forces and stress where there are any.

    `structures` are the `Atoms` that the rows came from, whose charges and spins go with them.
    """

    def __init__(
        self, model: Any, places: Sequence[str], kind: str | None, structures: Sequence[Any] | None
    ) -> None:
        super().__init__(model, places)
        self.structures = structures
        self.asked = next((name for name, each in PROPERTIES.items() if each == kind), None)
        self.lacking: set[str] = set()

    def __call__(self, rows: Sequence[Row], index: Sequence[int], how: str) -> list[Outputs]:
        found = []
        for row, number in zip(rows, index, strict=True):
            atoms = self._atoms(row, number)
            with _blamed(f"{self.places[number]}, {how}"):
                found.append(self._properties(atoms))
        return found

    def _atoms(self, row: Row, number: int) -> Any:
        if row.get("species") is None:
            raise ModelError("A calculator needs atoms with their elements; give their species.")
        if self.structures:
            atoms = self.structures[number].copy()
            del atoms.constraints  # their directions would not turn
        else:
            atoms = import_module("ase").Atoms(numbers=row["species"], pbc=row.get("pbc", False))
        atoms.positions = row["positions"]
        atoms.cell = np.zeros((3, 3)) if row["cell"] is None else row["cell"]
        return atoms

    def _properties(self, atoms: Any) -> Outputs:
        _forget(self.model)
        atoms.calc = self.model
        getters = {"forces": atoms.get_forces, "energy": atoms.get_potential_energy}
        if atoms.pbc.all() or self.asked == "stress":
            getters["stress"] = atoms.get_stress
        if self.asked == "dipole":
            getters["dipole"] = atoms.get_dipole_moment
        found = {}
        for name, getter in getters.items():
            try:
                if name not in self.lacking:
                    found[name] = _array(getter())
            except Exception as error:
                # Calculators refuse a stress in many ways. An unknown element is another matter.
                is_extra = name == "stress" != self.asked
                if not is_extra and type(error).__name__ != "PropertyNotImplementedError":
                    raise
                self.lacking.add(name)
        if not found:
            raise ModelError("The calculator gives neither an energy nor forces.")
        return found


def caller_for(
    model: Any, places: Sequence[str], kind: str | None, structures: Sequence[Any] | None = None
) -> Caller:
    if isinstance(model, type):
        raise ModelError(f"The model is a class; give an instance, as in {model.__name__}().")
    if is_calculator(model):
        return CalculatorCaller(model, places, kind, structures)
    if not callable(model):
        raise ModelError(
            f"The model is a {type(model).__name__}; give an ASE calculator, or a function from a "
            "list of rows to one output per row."
        )
    return Caller(model, places)


def is_calculator(model: Any) -> bool:
    return hasattr(model, "get_potential_energy") and not hasattr(model, "get_positions")


@contextmanager
def evaluating(model: Any) -> Iterator[bool]:
    """With gradients on, for forces. Yields whether a torch module had to leave training mode.

    In that mode it would drop units at random, and learn its batch statistics from our rows.
    """
    module = getattr(model, "__self__", model)
    parts = module.modules() if isinstance(module, torch.nn.Module) else ()
    training = [part for part in parts if part.training]
    try:
        if training:
            module.eval()
        with torch.inference_mode(False), torch.enable_grad():
            yield bool(training)
    finally:
        for part in training:
            part.training = True


def _forget(calculator: Any) -> None:
    """It would answer the same atoms from its cache, and so seem free of noise."""
    if isinstance(getattr(calculator, "results", None), dict):
        calculator.results = {}
    for part in getattr(getattr(calculator, "mixer", None), "calcs", ()):
        _forget(part)


@contextmanager
def _blamed(where: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except (Exception, SystemExit) as error:
        told = " ".join(str(error).split())[:300].rstrip(".")
        raise ModelError(
            f"The model failed on {where}: {type(error).__name__}: {told}. Mend the model, or "
            "leave out the rows that it cannot take."
        ) from error


def _per_row(output: Any, points: Sequence[int]) -> list[Any]:
    count = len(points)
    output = getattr(output, "logits", output)
    if isinstance(output, Mapping) and (known := [name for name in PROPERTIES if name in output]):
        columns = [_per_row(output[name], points) for name in known]
        return [dict(zip(known, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(output, Iterator):
        output = list(output)
    elif hasattr(output, "__array__"):
        output = _array(output)
    is_listed = isinstance(output, list | tuple) or np.ndim(output) > 0
    if is_listed and len(output) == count:
        return list(output)
    if isinstance(output, np.ndarray) and is_listed and len(output) == sum(points):
        return np.split(output, np.cumsum(points)[:-1])  # the atoms of all rows, end to end
    if count == 1 and isinstance(output, np.ndarray):
        return [output]  # squeezed
    given = f"{len(output):,} outputs" if is_listed else f"one {type(output).__name__}"
    raise ModelError(f"The model gave {given} for {count} rows; return one output per row.")


def _array(value: Any) -> np.ndarray:
    """A copy, since the model may write its next output to the same place."""
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu()
        value = (value.double() if value.is_floating_point() else value).numpy()
    elif isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor):
        value = [_array(each) for each in value]
    try:
        return np.array(value)
    except ValueError:
        raise ModelError(
            "The model gives several arrays for a row; return one, or a dict with some of "
            f"{', '.join(PROPERTIES)}."
        ) from None
