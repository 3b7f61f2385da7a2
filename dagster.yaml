telemetry:
  enabled: false

# No sign-up dialog.
nux:
  enabled: false

# Standard output is not kept: strategy code can print anything.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# The terminal is spared each step's start and end. The UI still lists them.
python_logs:
  python_log_level: INFO

# Runs share one warehouse, so they take turns.
concurrency:
  runs:
    max_concurrent_runs: 1
