"""Rehearsal 3: does it still beat both buy-and-holds with one stress episode left out at a time?"""

import math
from collections.abc import Sequence

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.episodes import Episode
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.replays import Replays


def sharpe_without(scored: ScoredTrial, episode: Episode, replays: Replays) -> float | None:
    """The after-tax Sharpe ratio on all dates but an episode's. In mode B its fits do not see the episode either."""
    try:
        track = replays.refitted_without(scored.trial, episode) if scored.mode == "B" else scored.track
    except StrategyError:
        return None
    return episode.rest.after_tax_sharpe(track.where(episode.others))


def check(scored: ScoredTrial, episodes: Sequence[Episode], replays: Replays, settings: ConfirmSettings) -> StageResult:
    held = sum(episode.rest.is_beaten_by(sharpe_without(scored, episode, replays)) for episode in episodes)
    needed = max(settings.min_episodes, math.ceil(settings.min_episode_share * len(episodes)))
    least = min([settings.episode_drawdown, *(episode.fall for episode in episodes)])
    meaning = f"a fall of {least:.0%} in the index"
    if len(episodes) < needed:
        detail = (
            f"Too few crises to test. TRAIN has {counted(len(episodes), 'stress episode')} ({meaning}), and leaving "
            f"one out at a time needs {needed}. Import a longer history."
        )
    else:
        conclusion = "It leads outside crises too" if held >= needed else "It does not lead reliably outside crises"
        detail = (
            f"{conclusion}. With one stress episode ({meaning}) left out at a time, it beats both buy-and-holds in "
            f"{held} of {len(episodes)} ({needed} must)."
        )
    return StageResult(held >= needed, detail, held, needed)
