"""Dagster's entry point. It serves the workspace in `RDCO_WORKSPACE`, else the current folder."""

from rdco_assets.pipeline.graph import build_definitions

defs = build_definitions()
