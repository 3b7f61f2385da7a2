"""The three-bar rehearsal: the last test on TRAIN before a query may be spent."""

import math
from collections.abc import Sequence

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stages import StageResult
from rdco_assets.validation.measure.episodes import Episode
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import ScoredTrial


def null_finding(found: Measurement) -> StageResult:
    """Bar 1. It is Gate 0's test, so it never stops a trial that came this far."""
    detail = f"The null test of Gate 0 {'holds' if found.null_holds else 'does not hold'}."
    return StageResult(found.trial_id, "null", found.null_holds, found.null_statistic, None, detail)


def hit_rate_finding(trial_id: str, found: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    """Bar 2: the search's past predicted how often it would win."""
    rate, floor = found.hit_rate, found.hit_rate_floor
    if rate is None or floor is None:
        return StageResult(trial_id, "hit_rate", False, None, None, "There is no walk-forward to take a hit rate from.")
    detail = (
        f"The walk-forward won {rate:.1%} of {found.months} months. Its past predicted {found.predicted_hit_rate:.1%}, "
        f"whose one-sided {settings.hit_rate_confidence:.0%} bound is {floor:.1%}."
    )
    return StageResult(trial_id, "hit_rate", rate >= floor, rate, floor, detail)


def sharpe_without(scored: ScoredTrial, episode: Episode, replays: Replays) -> float | None:
    """The after-tax Sharpe ratio on all dates but an episode's. In mode B its fits do not see the episode either."""
    try:
        track = replays.refitted_without(scored.trial, episode) if scored.mode == "B" else scored.track
    except StrategyError:
        return None
    return episode.rest.after_tax_sharpe(track.where(episode.others))


def stress_finding(
    scored: ScoredTrial, episodes: Sequence[Episode], replays: Replays, settings: ConfirmSettings
) -> StageResult:
    """Bar 3: the edge is not one lucky escape."""
    held = sum(episode.rest.is_beaten_by(sharpe_without(scored, episode, replays)) for episode in episodes)
    needed = max(settings.min_episodes, math.ceil(settings.min_episode_share * len(episodes)))
    if len(episodes) < needed:
        detail = (
            f"TRAIN has {counted(len(episodes), 'stress episode')} (a fall of {settings.episode_drawdown:.0%} in the "
            f"index), and leaving one out at a time needs {needed}. Import a longer history."
        )
    else:
        detail = (
            f"With one stress episode left out at a time, it still beats both buy-and-holds in {held} of "
            f"{len(episodes)} ({needed} must)."
        )
    return StageResult(scored.trial.id, "stress", held >= needed, held, needed, detail)
