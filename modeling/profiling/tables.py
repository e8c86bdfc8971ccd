"""Profiles as the GePpeTto paper's Tables 2 and 3, and as a figure."""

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
    corpus: str
    features: Mapping[str, Moments]

    def beside(self, reference: "Profile") -> dict[str, Any]:
        """As JSON."""
        features = {
            name: {"mean": own.mean, "std": own.std}
            | ({} if self is reference else {"d": effect_size(reference.features[name], own)})
            for name, own in self.features.items()
        }
        return {"corpus": self.corpus, "sentences": self.features["tps"].sentences, "features": features}


def profile_table(
    title: str, features: Mapping[str, str], profiles: Sequence[Profile], notes: list[str]
) -> Table:
    found = [profile.beside(profiles[0]) for profile in profiles]
    header = [
        Column("feature"),
        *(Column(key, one["corpus"]) for one in found for key in one["features"]["tps"]),
    ]
    rows: list[list[Value]] = [
        [label, *(_rounded(value) for one in found for value in one["features"][name].values())]
        for name, label in features.items()
    ]
    sizes = "; ".join(f"{one['corpus']}, {counted(one['sentences'], 'sentence')}" for one in found)
    effect = f" d is Cohen's, against {profiles[0].corpus}." if len(profiles) > 1 else ""
    return Table(
        title, header, rows, [f"Means and standard deviations are over sentences: {sizes}.{effect}", *notes]
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3) + 0.0


def draw_profiles(profiles: Sequence[Profile], file_format: str) -> bytes:
    panels = [name for name in MAIN if name != "ll_max_tps"]

    def bars(axes: Any, names: Sequence[str]) -> list[Any]:
        width, drawn_bars = 0.8 / len(profiles), []
        for place, profile in enumerate(profiles):
            own = [profile.features[name] for name in names]
            drawn_bars.append(
                axes.bar(
                    [n - 0.4 + (place + 0.5) * width for n in range(len(names))],
                    [one.mean or 0 for one in own],
                    width,
                    yerr=[one.std or 0 for one in own],
                    color=COLOURS[place % len(COLOURS)],
                    error_kw={"linewidth": 0.7, "ecolor": "#999999"},
                )
            )
        axes.set_xticks(range(len(names)), [(MAIN | POS)[name] for name in names], fontsize=8)
        axes.set_ylim(bottom=0)
        return drawn_bars

    def draw(figure: Any) -> None:
        axes = figure.subplot_mosaic([panels, ["pos"] * len(panels)])
        for name in panels:
            bars(axes[name], [name])
        axes[panels[0]].set_ylabel("Mean ± standard deviation")
        axes["pos"].set_ylabel("Share of tokens")
        names = labels([profile.corpus for profile in profiles], 1.6, 10).texts
        figure.legend(bars(axes["pos"], list(POS)), names, loc="outside upper center", ncols=4, frameon=False)

    return drawn(draw, (9, 5.5), file_format)
