import numpy as np  # noqa: F401  (loads BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from affinet._numerics.threads import serial_blas
from affinet.checks import thread_count


def test_overlapping_fits_give_blas_its_threads_back():
    with threadpool_limits(2):
        before = threadpool_info()
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in {library["num_threads"] for library in threadpool_info()}
        second.__exit__(None, None, None)
        assert threadpool_info() == before


def test_a_job_keeps_to_the_threads_that_its_scheduler_gave_it(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert (thread_count(None), thread_count(3)) == (7, 3)
