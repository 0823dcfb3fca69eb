"""One reader for each kind of data: the `READER` of the module named after its first role.

Here they are tried on the columns, first by name and then on the first rows drawn.
"""

from importlib import import_module

from ....symmetry.errors import InputError
from ....symmetry.kinds import KINDS
from ..columns.candidates import NAMED, chosen_columns, ranked
from ..columns.probe import Probe, ambiguous
from ..columns.reader import Reader, Reading
from ..errors import BadRowError, NothingToReadError, listed
from ..options import MAIN_ROLES, DataOptions
from ..records.fields import Fields
from ..records.values import as_array


def find_readers(fields: Fields, options: DataOptions, source: str) -> list[Reader]:
    """The columns that may hold the data, going by their names."""
    chosen = [c for role, c in chosen_columns(fields, options).items() if role in MAIN_ROLES]
    named = [c for role in MAIN_ROLES for c in ranked(role, fields.all, _reader(role).rank_of)]
    found = [_reader(c.role)(c.role, c.field, c.rank, fields, options) for c in chosen or named]
    if not found:
        raise _nothing_to_read(fields, source)
    named_well = [reader for reader in found if reader.rank == NAMED]
    return [other for other in found if not any(one.makes_needless(other) for one in named_well)]


def choose_reader(readers: list[Reader], probe: Probe, source: str) -> Reading:
    """Start the one whose values fit best. Refuses if none does, or if two do equally."""
    shaped = [reader for reader in readers if reader.fits(probe)]
    sure = [reader for reader in shaped if not reader.doubt(probe)]
    sure = [other for other in sure if not any(one.outranks(other) for one in sure)]
    if not sure:
        raise _refusal(readers, shaped, probe, source)
    best = probe.only(sure, as_array)
    if not best.tolerates_others and (others := [r for r in sure if r.role != best.role]):
        raise ambiguous([*others, best])
    for main, *rest in (kind.roles for kind in KINDS if kind.roles):
        for role in rest:
            if role in best.options.roles() and main != best.role:
                raise InputError(
                    f"--column {role} goes with {main}, but {best.field.name!r} is "
                    f"read as {best.role}; add --column {main}=NAME."
                )
    return best.start(probe)


def _reader(role: str) -> type[Reader]:
    return import_module(f".{role}", __name__).READER


def _refusal(readers: list[Reader], shaped: list[Reader], probe: Probe, source: str) -> InputError:
    fields, row = readers[0].fields, probe.rows[0]
    if shaped:
        return _nothing_to_read(fields, source, "".join(f"{r.doubt(probe)}. " for r in shaped[:3]))
    for reader in sorted((r for r in readers if r.is_to_blame()), key=lambda r: r.rank):
        try:
            reader.read(row, probe)
        except BadRowError as error:
            fault = f"{row.where} {row.problem or error}"
            if reader.role in reader.options.roles():
                return InputError(f"--column {reader.role} does not fit: {fault}.")
            return InputError(
                f"No usable {reader.role} in {source}: {fault}. Mend that, or name another "
                f"of its columns ({listed(fields.stored, 15)}) with --column ROLE=NAME."
            )
    return _nothing_to_read(fields, source)


def _nothing_to_read(fields: Fields, source: str, detail: str = "") -> InputError:
    *readers, last = map(_reader, MAIN_ROLES)
    *options, last_option = (f"{role}=NAME" for role in MAIN_ROLES)
    detail = detail or "".join(reader.hint(fields) for reader in (*readers, last))
    return NothingToReadError(
        f"{source} has no {', '.join(reader.holds for reader in readers)} or {last.holds}; its "
        f"columns are {listed(fields.stored) or 'none'}. {detail}"
        f"If one holds them, name it with --column {', '.join(options)} or {last_option}."
    )
