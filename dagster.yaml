telemetry:
  enabled: false

# No sign-up dialog.
nux:
  enabled: false

# Standard output is not kept: strategy code can print anything.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Runs share one warehouse, so they take turns.
concurrency:
  runs:
    max_concurrent_runs: 1
