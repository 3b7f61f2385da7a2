"""The stages that a trial must pass on TRAIN. `stages.py` lists them in order, and each has a module."""
