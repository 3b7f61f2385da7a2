"""The simulations that judging needs beyond the sweep's own. Each is made once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from rdco_assets.core.ids import content_id
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.spread import here
from rdco_assets.discovery.sweep import candidate_weights, is_wide
from rdco_assets.discovery.two_workers import on_two_workers
from rdco_assets.engine.schedule import decision_days
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.validation.measure.benchmarks import Track
from rdco_assets.validation.measure.episodes import Episode


@dataclass(eq=False)
class Replays:
    """`plugin_of` gives a strategy by its code id. `known` are earlier results by key; new ones gather in `fresh`.

    `asked` has the key of each request, even one that failed.
    """

    surface: Surface
    engine: EngineSettings
    plugin_of: Callable[[str], Plugin]
    known: Mapping[str, Track] = field(default_factory=dict)
    fresh: dict[str, Track] = field(default_factory=dict)
    asked: list[str] = field(default_factory=list)

    def walk_forward(self, legs: Sequence[tuple[int, Trial]]) -> Track:
        """One account that changes over to each trial at its scored bar, carrying its positions across."""
        key = content_id("walk_forward", [(first, trial.id) for first, trial in legs])
        return self._once(key, lambda: self._stitched(legs))

    def refitted_without(self, trial: Trial, episode: Episode) -> Track:
        """A mode B trial whose every fit is made with an episode cut out of its past."""
        unseen = range(self.surface.start + episode.first, self.surface.start + episode.end)
        key = content_id("refitted", trial.id, unseen.start, unseen.stop)
        return self._once(key, lambda: self._track(trial, self._weights(trial, unseen)))

    def delayed(self, trial: Trial) -> Track:
        """A trial that always acts on the previous day's weights."""

        def run() -> Track:
            weights = self._weights(trial)
            return self._track(trial, np.vstack([0 * weights[:1], weights[:-1]]))

        return self._once(content_id("delayed", trial.id), run)

    def _stitched(self, legs: Sequence[tuple[int, Trial]]) -> Track:
        tape = self.surface.tape
        weights, deciding = np.zeros(tape.close.shape), np.zeros(len(tape.dates), dtype=np.bool_)
        changes = [next(same) for _, same in groupby(legs, key=lambda leg: leg[1].id)]
        closes = [self.surface.start + first - 1 for first, _ in changes]
        by_cell = defaultdict[str, list[tuple[Trial, slice]]](list)
        for (_, trial), close, end in zip(changes, closes, [*closes[1:], None], strict=True):
            by_cell[content_id(trial.candidate.code_id, trial.candidate.params)].append((trial, slice(close, end)))
        cells = [(self.plugin_of(turns[0][0].candidate.code_id), turns) for turns in by_cell.values()]
        spread = on_two_workers if is_wide(self.surface) and SECOND_WORKER.has(self.surface.market) else here
        for trial, bars, own in spread(_legs_weights, self.surface, cells):
            weights[bars], deciding[bars] = own, decision_days(tape, trial.candidate.horizon)[bars]
        deciding[closes] = True  # A new cell is chosen at a close, and decides at once.
        return Track.of(simulate(tape, weights, deciding, self.engine, self.surface.start + legs[0][0]))

    def _weights(self, trial: Trial, unseen: range = range(0)) -> Floats:
        return candidate_weights(self.plugin_of(trial.candidate.code_id), trial.candidate, self.surface, unseen)

    def _track(self, trial: Trial, weights: Floats) -> Track:
        return Track.of(simulate(self.surface.tape, weights, trial.candidate.horizon, self.engine, self.surface.start))

    def _once(self, key: str, run: Callable[[], Track]) -> Track:
        self.asked.append(key)
        if key not in self.known and key not in self.fresh:
            self.fresh[key] = run()
        return self.known.get(key) or self.fresh[key]


def _legs_weights(
    surface: Surface, cells: Sequence[tuple[Plugin, Sequence[tuple[Trial, slice]]]]
) -> Iterator[tuple[Trial, slice, Floats]]:
    """For each cell, its weights over each run of bars that one of its trials trades."""
    for plugin, turns in cells:
        weights = candidate_weights(plugin, turns[0][0].candidate, surface)
        yield from ((trial, bars, weights[bars].copy()) for trial, bars in turns)
