"""Comparisons and the tables made from them."""
