"""Simulation: daily weights in, net returns out, through limit orders, costs and tax."""
