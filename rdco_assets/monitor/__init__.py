"""Attribution, drift, and the calibration that earns Kelly."""
