import os
import sys
from functools import partial

import pytest

from benchmark import BenchmarkError
from benchmark.formats.isolation import isolated
from tests.formats.readers import greedy


def test_a_reader_that_dies_gives_an_error(tmp_path):
    with pytest.raises(BenchmarkError, match="reader crashed"):
        isolated(greedy, tmp_path, imports=partial(os._exit, 139))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the reader's memory")
def test_a_reader_gets_no_more_memory_than_the_file_accounts_for(tmp_path):
    with pytest.raises(BenchmarkError, match=r"more than 512 MiB.*MemoryError"):
        isolated(greedy, tmp_path)
