"""This module writes a table as LaTeX that needs booktabs and no other package."""

import re
from collections.abc import Iterable

from workspace.tables.table import Table, Value, shown

ROWS_PER_PAGE = 45
REQUIREMENTS = r"% Needs \usepackage{booktabs}. Emoji and non-Latin scripts need LuaLaTeX."
SMALL = r"\footnotesize\setlength{\tabcolsep}{2.5pt}"
NOT_IN_DEFAULT_FONT = '"«»‹›„‚ðÐþÞđĐŋŊąĄęĘįĮųŲ'
GREEK = (  # as in "τ = 0.7"
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # else read as arguments or ligatures
    | {character: rf"{{\fontencoding{{T1}}\selectfont {character}}}" for character in NOT_IN_DEFAULT_FONT}
    | {chr(0x3B1 + place): rf"$\{name}$" for place, name in enumerate(GREEK.split()) if name != "-"}
    | {"≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "−": "$-$", "′": "$'$"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escape(value: Value) -> str:
    """Return a value as LaTeX that prints it literally."""
    return re.sub("-(?=-)", "-{}", " ".join(shown(value).split()).translate(ESCAPES))


def write_latex(table: Table) -> bytes:
    """Return the table as a float or, since a float can't break across pages, as a run of tabulars."""
    table = table.for_print()
    caption = escape(" ".join([f"{table.title}.", *table.notes]))
    head = _head(table)
    pages = [table.rows[start : start + ROWS_PER_PAGE] for start in range(0, len(table.rows), ROWS_PER_PAGE)]
    tabulars = "\n\n".join(
        "\n".join([*head, *map(_row, rows), r"\bottomrule", r"\end{tabular}"]) for rows in pages or [[]]
    )
    if len(pages) <= 1:
        lines = [r"\begin{table}", r"\centering" + SMALL, tabulars, rf"\caption{{{caption}}}", r"\end{table}"]
    else:
        lines = [r"\begin{center}" + SMALL, caption, "", tabulars, r"\end{center}"]
    return "\n".join([REQUIREMENTS, *lines, ""]).encode()


def _head(table: Table) -> list[str]:
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    if table.groups:
        headings, rules, first = [], "", 1
        for group, span in table.groups:
            headings.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(group)}}}")
            rules += rf"\cmidrule(lr){{{first}-{first + span - 1}}}" if group else ""
            first += span
        lines += [" & ".join(headings) + r" \\", rules]
    return [*lines, _row(column.label for column in table.columns), r"\midrule"]


def _row(values: Iterable[Value]) -> str:
    # The leading group keeps booktabs from reading a "(" or "[" as the rule's argument.
    return "{}" + " & ".join(map(escape, values)) + r" \\"
