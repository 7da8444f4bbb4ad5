"""Splits, imposed imbalance, and the task that a method receives."""
