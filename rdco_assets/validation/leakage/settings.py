"""The `[audit]` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rdco_assets.core.settings import Settings

Corner = Literal["top_right", "top_left", "bottom_right", "bottom_left"]
TextSize = Literal["tiny", "small", "normal", "large"]


class AuditSettings(Settings):
    label_horizon: Annotated[int, Field(ge=1, le=252)] = 10
    embargo_bars: Annotated[int, Field(ge=0, le=252)] = 0
    window_bars: Annotated[int, Field(ge=100)] = 3000
    training_percent: Annotated[float, Field(ge=5, le=90)] = 60.0
    validation_percent: Annotated[float, Field(ge=5, le=90)] = 25.0
    feature_length: Annotated[int, Field(ge=4, le=252)] = 14
    neighbours: Annotated[int, Field(ge=1, le=501)] = 31
    tune_on_validation: bool = True
    score_leaky_twin: bool = True
    leakage_alert_pp: Annotated[float, Field(ge=0, le=100)] = 5.0
    generalization_alert_pp: Annotated[float, Field(ge=0, le=100)] = 15.0
    show_dashboard: bool = True
    dashboard_position: Corner = "top_right"
    dashboard_size: TextSize = "small"
    shade_segments: bool = True
    boundary_lines: bool = True
    segment_labels: bool = True

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        if self.training_percent + self.validation_percent >= 100:
            raise ValueError(
                "training_percent and validation_percent must add up to under 100, to leave a test segment"
            )
        if self.neighbours % 2 == 0:
            raise ValueError("neighbours must be odd, so that no vote is tied")
        return self

    @property
    def gap_bars(self) -> int:
        """The bars left out between two segments."""
        return self.label_horizon + self.embargo_bars
