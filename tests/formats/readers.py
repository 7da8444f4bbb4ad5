"""A reader for the isolated process to import."""


def greedy(path):
    return len(bytearray(2**30))
