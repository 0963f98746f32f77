"""The workflow away from a checkout. CI also runs it from a wheel."""

import functools
import http.server
import re
import threading
from pathlib import Path

from affinet import cli
from tests.workflow.project import ROOT
from tests.workflow.test_extending import IMPORTER


def test_a_new_project_reads_its_own_config(project, capsys):
    assert cli.main(["init", str(project.folder)]) == 0
    assert cli.main(["init", str(project.folder)]) == 1
    assert "Snakefile already exists" in capsys.readouterr().err
    config = project.folder / "config/config.yaml"
    config.write_text(config.read_text("utf-8").replace("multilevel_delta", "renamed"), "utf-8")
    project.checkout, project.config["only"] = project.folder, ["renamed"]
    assert {job["study"] for job in project.pending() if job["rule"] == "fit"} == {"renamed"}


def test_jobs_of_a_module_imported_by_url_have_only_folders_on_their_path(project):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=ROOT)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        snakefile = IMPORTER.replace(f"{ROOT}/workflow", f"{url}/workflow")
        assert url in snakefile
        (project.folder / "Snakefile").write_text(snakefile)
        project.checkout = project.folder
        try:
            commands = project.run("--dry-run", "--printshellcmds")
        finally:
            server.shutdown()
    (path,) = set(re.findall(r"PYTHONPATH='?(.*?)'?\$\{", commands))
    assert all(Path(folder).is_dir() for folder in path.split(":"))
