"""This module shows the token losses that explain why the language models gave a text its class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.scores import Floats, Integers
from workspace.tables.table import Column, Table, Value, columns


@dataclass(frozen=True)
class Piece:
    """A piece is a part of a text with its losses: one token, or the tokens that spell one character."""

    text: str
    losses: list[float]  # by class
    lead: float  # how much less it costs the winner than the rival
    decisive: bool
    contrary: bool  # as far behind as the least decisive one is ahead


@dataclass(frozen=True)
class Evidence:
    """Evidence is the loss of each of a text's tokens under each class's language model."""

    text: LabelledText
    classes: list[str]
    ends: Integers  # where each token stops in the text, in characters
    losses: Floats  # (tokens, classes)

    @cached_property
    def means(self) -> Floats:
        """Return the text's mean token loss under each class."""
        return self.losses.mean(axis=0, dtype=np.float64)

    @property
    def winner(self) -> str:
        return self.classes[int(self.means.argmin())]

    @property
    def rival(self) -> str:
        """Return the class to compare the winner with: the true one if it lost, or else the runner-up."""
        if self.winner != self.text.label:
            return self.text.label
        return self.classes[int(self.means.argsort(kind="stable")[1])]

    @cached_property
    def pieces(self) -> list[Piece]:
        """Cut the text into pieces, marking as decisive the fewest without which the rival would win."""
        ends = np.maximum.accumulate(self.ends)
        firsts = np.flatnonzero(np.diff(ends, prepend=-1))
        losses = np.add.reduceat(self.losses, firsts, dtype=np.float64)
        leads = losses[:, self.classes.index(self.rival)] - losses[:, self.classes.index(self.winner)]
        order = np.argsort(-leads)
        left_before = leads.sum() - (np.cumsum(leads[order]) - leads[order])
        decisive = set(order[(left_before > 0) & (leads[order] > 0)].tolist())
        least = min(leads[list(decisive)], default=np.inf)
        stops = [*ends[firsts][:-1].tolist(), len(self.text.text)]
        return [
            Piece(self.text.text[start:stop], losses[n].tolist(), lead, n in decisive, bool(-lead >= least))
            for n, (start, stop, lead) in enumerate(zip([0, *stops], stops, leads.tolist(), strict=False))
        ]

    def table(self) -> Table:
        """Build the table of each piece's losses and lead."""
        rows: list[list[Value]] = []
        for place, piece in enumerate(self.pieces, 1):
            numbers = (round(number, 4) for number in (*piece.losses, piece.lead))
            rows.append([place, piece.text, *numbers, "yes" * piece.decisive])
        losses = (Column(label, "loss") for label in self.classes)
        header = [*columns("place", "token"), *losses, *columns("lead", "decisive")]
        note = f"Losses are in nats. The lead is the loss under {self.rival} less that under {self.winner}."
        return Table(f"Token losses of {self.text.id}", header, rows, [note])
