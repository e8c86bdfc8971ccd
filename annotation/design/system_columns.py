"""Which columns of a table of stimuli are systems, where it has no column that names them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

import regex

from workspace.core.errors import InputError
from workspace.core.phrasing import listed

Columns = Mapping[str, Sequence[str]]  # the filled cells of each column that may be a system

# Words in the names of columns that tell of an item, more often than they hold a system's texts.
ABOUT_THE_ITEM = regex.compile(
    r"(?<!\p{L})(?:question|query|instruction|input|prompt|context|source|src|document|doc|article|passage"
    r"|premise|prefix|reference|ref|title|headline|topic|category|domain|genre|language|lang|dataset|split"
    r"|task|url|date|id|name|note|comment|rationale|explanation)s?(?!\p{L})",
    regex.IGNORECASE,
)
NUMBER = regex.compile(r"[-+]?[\d.,]+%?")
# In scripts without spaces, a word has about two letters.
WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,2}|\S+")
SAMPLE = 200  # cells of a column whose words are counted


def require_only_systems(name: str, columns: Columns, items: int) -> None:
    """Ask which columns are systems, if one of them seems to hold something else."""
    for column in columns:
        if doubt := next(_doubts(column, columns, items), None):
            likely = [other for other in columns if not any(_doubts(other, columns, items))]
            raise _question(name, f'the column "{column}" {doubt}, so it may be no system', columns, likely)


def require_one_system(name: str, columns: Columns, *, is_labelled: bool) -> None:
    """Ask which columns are systems, if others beside `text` seem to hold texts too."""
    text_is_short = _words(columns["text"]) < 2 and not is_labelled
    for column, cells in columns.items():
        if column != "text" and cells and not _are_numbers(cells) and (text_is_short or _words(cells) >= 2):
            doubt = f'the column "{column}" holds texts too, and there is no column "system"'
            raise _question(name, doubt, columns, list(columns))


def _doubts(column: str, columns: Columns, items: int) -> Iterator[str]:
    """Yield each way in which a column differs from one of a system's texts."""
    own, others = columns[column], [cells for name, cells in columns.items() if name != column and cells]
    if ABOUT_THE_ITEM.search(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", column)):
        yield "is named like a part of the item"
    if not others:
        return
    if not own:
        yield "is empty"
        return
    words, most = _words(own), max(map(_words, others))
    if _are_numbers(own) and not all(map(_are_numbers, others)):
        yield "holds only numbers"
    if _are_questions(own) and not all(map(_are_questions, others)):
        yield "holds questions"
    if words <= 3 and most >= 3 * words:
        yield f'holds short values, such as "{own[0][:40]}"'
    if most >= 2 and 2 * len(set(own)) <= min(items, len(own), *(len(set(cells)) for cells in others)):
        yield f'repeats a few values, such as "{own[0][:40]}"'
    if words >= max(30, 4 * most):
        yield "holds far longer texts than the others"
    if all(_starts(own, cells) for cells in others):
        yield "holds the start of the other texts"


def _words(cells: Sequence[str]) -> float:
    return median([len(WORD.findall(cell)) for cell in cells[:SAMPLE]] or [0])


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(map(NUMBER.fullmatch, cells))


def _are_questions(cells: Sequence[str]) -> bool:
    return 2 * sum(cell.endswith(("?", "？", "؟")) for cell in cells) >= len(cells)


def _starts(own: Sequence[str], other: Sequence[str]) -> bool:
    return all(text != start and text.startswith(start) for start, text in zip(own, other, strict=False))


def _question(name: str, doubt: str, columns: Columns, likely: Sequence[str]) -> InputError:
    example = listed(f'"{column}"' for column in likely or columns)
    return InputError(
        f"{name}: {doubt}. Which of these columns are systems: {listed(columns, 50)}? "
        f'Name them in the spec, as in system_columns = [{example}], or under "System columns" in the admin. '
        'The others are not shown, except for one called "source", which stands above the texts.'
    )
