import shutil
from contextlib import closing

import numpy as np
import pytest
from scipy import sparse

from affinet.errors import InputError
from affinet.study.fitting.guest.arrays import as_arrays, pack, unpack
from affinet.study.fitting.software import method_code, method_versions, not_installed
from affinet.study.fitting.worker import Worker
from affinet.study.replicate import Method

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")

SCRIPT = """
c <- function(...) stop("a script's own definitions must not reach the bridge")
method <- function(data, code, ...) {
  options <- list(...)
  rm(list = intersect("c", ls(globalenv())), envir = globalenv())
  eval(parse(text = code))
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    (script := tmp_path_factory.mktemp("r") / "a rival.R").write_text(SCRIPT)
    with closing(Worker(Method("m", script=str(script)))) as worker:
        yield lambda code, data=None, seed=1, **options: worker.fit(
            seed, {"code": code, **options}, [pack(as_arrays(data or {}))]
        )


def test_arrays_cross_both_ways(run):
    data = {
        "scalar": 0.1,
        "flags": [True, False],
        "names": ["Zoë", '"); q("no', ""],
        "cube": np.arange(24).reshape(2, 3, 4),
        "one": [[1.5]],
        "large": [2**40, 1],
        "empty": np.zeros((0, 3)),
        "sparse": sparse.coo_array(([1.0, np.nan], ([0, 2], [1, 0])), (3, 2)),
    }
    returned = unpack(run("data", data).packed)
    for name, sent in as_arrays(data | {"large": [2.0**40, 1]}).items():
        dense = sent.toarray() if sparse.issparse(sent) else sent
        np.testing.assert_array_equal(returned[f"m/{name}"], dense, strict=True)


def test_r_sees_what_it_would_have_written_itself(run):
    code = """stopifnot(
        identical(data$x, rbind(1:3, 4:6)), nchar(data$name) == 3,
        identical(options, list(k = 3L, v = c(1, 2.5), m = rbind(1:2, 3:4), none = NULL,
                                mixed = list("a", TRUE), control = list(tol = 0.1))))
    list(f = factor(c("b", "a")), frame = data.frame(a = 1:2, b = 3:4), gone = NULL, na = c(1L, NA))
    """
    options = {"k": 3, "v": [1, 2.5], "m": [[1, 2], [3, 4]], "none": None, "mixed": ["a", True]}
    fit = run(code, {"x": [[1, 2, 3], [4, 5, 6]], "name": "Zoë"}, **options, control={"tol": 0.1})
    assert not fit.error
    expected = {"m/f": [2, 1], "m/frame": [[1, 3], [2, 4]], "m/na": [1, np.nan]}
    np.testing.assert_equal(unpack(fit.packed), expected)


def test_the_seed_is_set_for_each_fit(run):
    first, other, again = (run("list(u = runif(2))", seed=seed).packed for seed in (1, 2, 1))
    assert first == again != other


def test_warnings_and_the_time_of_children_count(run):
    busy = "function(i) while (proc.time()[1] < 0.2) NULL"
    fit = run(f"closeAllConnections(); warning('odd'); parallel::mclapply(1:2, {busy}); list()")
    assert (fit.error, fit.warning) == ("", "Warning: odd")
    assert fit.seconds > 0.3


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("stop('no\\nluck')", "fit: Error: no luck"),
        ("list(1, 2)", "fit: TypeError: each item of a list needs a name"),
        ("1:3", "fit: TypeError: expected a dict"),
        ("list(f = sum)", "fit: Error: f must hold numbers or text"),
        ("quit(status = 4)", "fit: exit: the method ended its process, with status 4"),
        ("system(paste('kill -SEGV', Sys.getpid())); Sys.sleep(60)", "fit: crash: SIGSEGV"),
        ("numeric(1e15)", "fit: out of memory: Error: cannot allocate"),
    ],
)
def test_a_failure_has_its_cause(run, code, error):
    assert run(code).error.startswith(error)


def test_edits_and_upgrades_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("R_LIBS", str(tmp_path))
    for package, about in {"top": "Imports: R (>= 3),\n  deep (>= 1)\n", "deep": ""}.items():
        (tmp_path / package).mkdir()
        (tmp_path / package / "DESCRIPTION").write_text(
            f"Package: {package}\nVersion: 1.5\n{about}"
        )
    (tmp_path / "rival.R").write_text("source('helper.R')")
    (tmp_path / "helper.R").write_text("top::fit")
    method = Method("m", script="rival.R", if_installed=["absent"])
    before = method_code(method)
    versions = method_versions(method, before.libraries)
    assert versions == {"R": versions["R"], "top": "1.5", "deep": "1.5"}
    assert not_installed(method) == ["absent"]
    (tmp_path / "helper.R").write_text("top::other")
    assert method_code(method).digest != before.digest
    with pytest.raises(InputError, match=r"cannot start rival\.R: Error"):
        Worker(method).fit(1, {}, [pack({})])
