import os
from contextlib import closing

from affinet.study.fitting.store import Store, fit_key, segments
from affinet.study.provenance import write_study
from affinet.study.prune import prune
from affinet.study.records import Record

KEYS = [fit_key("version", seed, {}, [b"data"]) for seed in range(3)]


def write(folder, keys, packed=b"estimates", software="first"):
    with closing(Store(folder, keys, lambda: {"name": software})) as store:
        return [store.add(key, Record(1, packed)) for key in keys]


def read(folder):
    store = Store(folder, KEYS, dict)
    store.load()
    return store, [list(store.fits(key)) for key in KEYS]


def test_a_key_follows_the_version_the_seed_the_options_and_the_data():
    usual = "v", 1, {"a": 1, "b": 2}, [b"x"]
    changes = enumerate(["w", 2, {"a": 1, "b": 3}, [b"y"]])
    keys = {fit_key(*usual[:i], other, *usual[i + 1 :]) for i, other in changes}
    assert len(keys | {fit_key(*usual), fit_key("v", 1, {"b": 2, "a": 1}, [b"x"])}) == 5


def test_the_newest_fit_comes_first_with_its_own_software(tmp_path):
    old, new = write(tmp_path, KEYS[:2]), write(tmp_path, KEYS[1:], b"again", "second")
    store, found = read(tmp_path)
    assert found == [[old[0]], [new[0], old[1]], [new[1]]]
    assert [store.software[fits[0].software]["name"] for fits in found[:2]] == ["first", "second"]


def test_a_write_cut_short_anywhere_loses_only_what_follows(tmp_path):
    written = write(tmp_path, KEYS)
    (path,) = segments(tmp_path)
    content = path.read_bytes()
    for size in range(len(content), -1, -1):
        os.truncate(path, size)
        whole = content[:size].count(b"estimates")
        assert [fit for fits in read(tmp_path)[1] for fit in fits] == written[:whole]


def test_no_damaged_byte_gives_a_wrong_fit(tmp_path):
    written = write(tmp_path, KEYS)
    (path,) = segments(tmp_path)
    content = path.read_bytes()
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        for fits, right in zip(read(tmp_path)[1], written, strict=True):
            assert fits in ([], [right])


def test_pruning_failed_fits_takes_those_that_a_limit_failed(tmp_path):
    write_study(tmp_path, {"methods": [{"name": "m", "timeout": 5, "max_mem_mb": 100}]})
    failures = [
        {"error": "fit: ValueError"},
        {"stopped": "timeout", "wall": 5},
        {"stopped": "timeout", "wall": 1},
        {"stopped": "max_mem_mb", "peak_mb": 100},
        {"packed": b"late", "wall": 5.01},
    ]
    (good,) = write(place := tmp_path / "store/m/version", KEYS[:1])
    for failure in failures:
        with closing(Store(place, KEYS[1:2], dict)) as store:
            store.add(KEYS[1], Record(1, **failure))
    assert "removed 5 fits" in prune(tmp_path, unused=False, failed=True, dry_run=False)
    assert read(place)[1] == [[good], [], []]
