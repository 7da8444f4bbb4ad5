"""The typed sparse graph and its labels."""
