"""This module lays profiles out as the GePpeTto paper's Tables 2 and 3, and draws them as a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modeling.profiling.features import MAIN, POS, Moments, effect_size
from workspace.core.phrasing import counted
from workspace.figures.drawing import drawn
from workspace.figures.labels import labels
from workspace.tables.table import Column, Table, Value

COLOURS = ("#4d4d4d", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


@dataclass(frozen=True)
class Profile:
    """A profile holds the moments of every feature for one corpus or model."""

    corpus: str
    features: Mapping[str, Moments]

    def beside(self, reference: "Profile") -> dict[str, Any]:
        """Return the profile as JSON data, with each feature's Cohen's d against the reference."""
        features = {
            name: {"mean": moments.mean, "std": moments.std}
            | ({} if self is reference else {"d": effect_size(reference.features[name], moments)})
            for name, moments in self.features.items()
        }
        return {"corpus": self.corpus, "sentences": self.features["tps"].sentences, "features": features}


def profile_table(
    title: str, features: Mapping[str, str], profiles: Sequence[Profile], notes: list[str]
) -> Table:
    """Build a table with a row for each feature, and columns for each profile. The first is the reference."""
    records = [profile.beside(profiles[0]) for profile in profiles]
    header = [Column(key, record["corpus"]) for record in records for key in record["features"]["tps"]]
    rows: list[list[Value]] = [
        [label, *(_rounded(value) for record in records for value in record["features"][name].values())]
        for name, label in features.items()
    ]
    sizes = "; ".join(f"{record['corpus']}, {counted(record['sentences'], 'sentence')}" for record in records)
    effect = f" d is Cohen's, against {profiles[0].corpus}." if len(profiles) > 1 else ""
    method = f"Means and standard deviations are over sentences: {sizes}.{effect}"
    return Table(title, [Column("feature"), *header], rows, [method, *notes])


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3) + 0.0


def draw_profiles(profiles: Sequence[Profile], file_format: str) -> bytes:
    """Draw each feature's mean and standard deviation as bars, and return the file."""
    panels = [name for name in MAIN if name != "ll_max_tps"]

    def draw_bars(axes: Any, names: Sequence[str]) -> list[Any]:
        width, handles = 0.8 / len(profiles), []
        for place, profile in enumerate(profiles):
            bars = axes.bar(
                [n - 0.4 + (place + 0.5) * width for n in range(len(names))],
                [profile.features[name].mean or 0 for name in names],
                width,
                yerr=[profile.features[name].std or 0 for name in names],
                color=COLOURS[place % len(COLOURS)],
                error_kw={"linewidth": 0.7, "ecolor": "#999999"},
            )
            handles.append(bars)
        axes.set_xticks(range(len(names)), [(MAIN | POS)[name] for name in names], fontsize=8)
        axes.set_ylim(bottom=0)
        return handles

    def draw(figure: Any) -> None:
        axes = figure.subplot_mosaic([panels, ["pos"] * len(panels)])
        for name in panels:
            draw_bars(axes[name], [name])
        axes[panels[0]].set_ylabel("Mean ± standard deviation")
        axes["pos"].set_ylabel("Share of tokens")
        names = labels([profile.corpus for profile in profiles], 1.6, 10).texts
        handles = draw_bars(axes["pos"], list(POS))
        figure.legend(handles, names, loc="outside upper center", ncols=4, frameon=False)

    return drawn(draw, (9, 5.5), file_format)
