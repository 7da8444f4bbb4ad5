"""Graphs read from files and other libraries, and written back."""
