"""This module marks results that come from simulated subjects."""

from dataclasses import replace

from workspace.tables.table import Table

SIMULATED = "These subjects are simulated: their answers are invented, and say nothing about the texts."


def as_simulated(table: Table) -> Table:
    """Mark a table's title, notes and facts, so that nobody takes simulated answers for real ones."""
    notes, facts = [SIMULATED, *table.notes], table.facts | {"simulated": "yes"}
    return replace(table, title=f"SIMULATED. {table.title}", notes=notes, facts=facts)
