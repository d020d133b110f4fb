"""The product as it is installed, outside the checkout. Its dependencies are borrowed from this environment."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests import world
from tests.processes.portal import ROOT, Portal
from tests.processes.running import is_alive


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel_from_sdist(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Everything"]):
        run(*git, *step)
    return f"git+{folder.as_uri()}"


def install(source, folder):
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    # A path in a .pth file is not searched for others, so the checkout's own editable install stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *options, source, cwd=folder)
    assert run(python, "-c", "import portal; print(portal.__file__)", cwd=folder).startswith(str(packages))
    return folder / "bin" / "countersign"


def installed_files(program):
    (record,) = program.parents[1].glob("lib/*/site-packages/countersign-*.dist-info/RECORD")
    # Each line is a path and its hash. Those of scripts and metadata differ with where they were installed.
    return {line for line in record.read_text().splitlines() if not line.startswith(("../", "countersign-"))}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return install(wheel_from_sdist(tmp_path_factory.mktemp("built")), tmp_path_factory.mktemp("environment"))


def test_a_git_url_installs_the_very_files_of_the_wheel(program, tmp_path):
    from_git = install(git_url(tmp_path / "source"), tmp_path / "environment")

    assert installed_files(from_git) == installed_files(program)
    assert "evaluate" in run(from_git, "--help", cwd=tmp_path)


def test_the_demo_runs_once_installed(program, tmp_path):
    with Portal(tmp_path / "elsewhere", program=[program]) as portal:
        demo = portal.serve("demo")
        accounts = json.loads((portal.data_dir / "demo-accounts.json").read_text())
        assert all(account.keys() >= {"email", "password", "role"} for account in accounts["accounts"])

        assets = re.findall(r'"(/static/[^"]+)"', portal.get("/accounts/login/").text)
        assert {portal.get(asset).status_code for asset in assets} == {200}

        bundle = world.write_bundle(tmp_path / "bundle", world.bundle())
        submit = ["submit", bundle, "--workload", "installed", "--wait", "--format", "json"]
        assert json.loads(portal.run(*submit, TOKEN=accounts["token"]).stdout)["verdict"] == "SCALE"

        family = demo.family()
        assert demo.stop() == 0
        assert not any(map(is_alive, family))
