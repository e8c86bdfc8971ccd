"""This module reads a table whose columns have other names than ours."""

from collections.abc import Iterator, Mapping, Sequence

from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.files.headers import key_of
from workspace.files.rows import Row, read_rows
from workspace.files.text import TextFile


def column_names(entries: Sequence[str]) -> dict[str, str]:
    """Turn entries such as text=essay into the file's name for each of our columns."""
    names: dict[str, str] = {}
    for entry in entries:
        ours, sign, theirs = entry.partition("=")
        if not sign:
            raise InputError(f'Columns: "{entry}" must read OURS=YOURS, such as text=essay.')
        if key_of(ours) in names:
            raise InputError(f'Columns: "{key_of(ours)}" is named twice.')
        names[key_of(ours)] = theirs.strip()
    return names


def renamed_rows(
    file: TextFile, required: Sequence[str], optional: Sequence[str], names: Mapping[str, str]
) -> Iterator[Row]:
    """Yield the rows with their cells under our names. An optional column that is named "" is not read."""
    for ours, theirs in names.items():
        if ours not in (*required, *optional):
            raise InputError(f'Columns: "{ours}" is unknown. Use one of: {listed([*required, *optional])}.')
        if ours in required and not theirs:
            raise InputError(f'Columns: "{ours}" needs the name of a column.')
    keys = {ours: ours for ours in required} | {ours: key_of(name) for ours, name in names.items() if name}
    # With label=author, the column "author" holds the labels, and doesn't group the texts as well.
    unnamed = {ours: ours for ours in optional if ours not in names and ours not in keys.values()}
    for row in read_rows(file, list(dict.fromkeys(keys.values())), list(unnamed)):
        yield Row(row.line, {ours: row.cells[k] for ours, k in (keys | unnamed).items() if k in row.cells})
