"""Sparse kernels, backbones and the one trainer."""
