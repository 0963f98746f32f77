import numpy as np
import pytest
from scipy import sparse

from affinet.errors import InputError
from affinet.study.fitting.guest.arrays import as_arrays, pack, unpack
from affinet.study.records import Record, read_records, record_writer


@pytest.fixture
def written(tmp_path):
    values = {
        "scalar": 0.1,
        "flag": True,
        "names": ["Zoë", "line\nbreak"],
        "empty": np.zeros((0, 3), np.int8),
        "transposed": np.arange(6).reshape(2, 3).T,
        "sparse": sparse.coo_array(([1.0, np.nan], ([0, 2], [299, 256])), (3, 300)),
    }
    records = [Record(1, pack(as_arrays(values)), seconds=0.5), Record(2, error="fit: ValueError")]
    with record_writer(tmp_path / "batch") as write:
        for record in records:
            write(record)
    return tmp_path / "batch", records, as_arrays(values)


def test_records_come_back_as_written(written):
    path, records, arrays = written
    assert list(read_records(path)) == records
    found = unpack(records[0].packed)
    for name, array in arrays.items():
        pair = [a.toarray() if sparse.issparse(a) else a for a in (found[name], array)]
        np.testing.assert_array_equal(*pair, strict=True)


def test_a_file_that_is_cut_short_is_noticed(written):
    path, *_ = written
    path.write_bytes(path.read_bytes().partition(b"\n")[0] + b"\nabc")
    with pytest.raises(InputError, match="is damaged"):
        list(read_records(path))


@pytest.mark.parametrize(
    ("values", "message"), [([1], "dict of named arrays"), ({"x": None}, "'x' must hold numbers")]
)
def test_other_results_are_refused(values, message):
    with pytest.raises(TypeError, match=message):
        as_arrays(values)
