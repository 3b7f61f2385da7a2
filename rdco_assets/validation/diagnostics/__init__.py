"""Figures that are shown beside a trial, and decide nothing."""
