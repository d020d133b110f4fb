"""No image is built here. The file is validated, and the commands that it names are run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import world
from tests.processes.portal import ROOT, Portal

COMPOSE = ROOT / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE.read_text())["services"]
LASTING = ["web", "worker", "large-worker", "scheduler"]
PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def compose_config(tmp_path):
    for program in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(program[0]) and b"Docker Compose version" in run([*program, "version"]).stdout:
            shutil.copy(COMPOSE, tmp_path)
            return lambda: run([*program, "config", "--format", "json"], cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    return pytest.skip("Docker Compose 2 is not installed")


def run(command, **options):
    return subprocess.run(command, capture_output=True, check=False, timeout=120, **options)


def test_the_file_is_valid_and_has_no_default_secret(compose_config, tmp_path):
    assert b"POSTGRES_PASSWORD" in compose_config().stderr

    (tmp_path / ".env").write_text("POSTGRES_PASSWORD=p@ss/word\nCOUNTERSIGN_RETENTION_DAYS=30\n")
    services = json.loads(compose_config().stdout)["services"]

    for name in LASTING:
        assert services[name]["environment"]["PGPASSWORD"] == "p@ss/word"
        assert services[name]["environment"]["COUNTERSIGN_RETENTION_DAYS"] == "30"
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"migrate"}
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]


def test_its_commands_make_a_working_portal(postgres, redis, tmp_path):
    def on_loopback(words):
        return [word.replace("8000", str(portal.port)).replace("0.0.0.0", "127.0.0.1") for word in words]

    settings = {"DATABASE_URL": postgres.new_database(), "BROKER_URL": redis.url.replace("/0", "/1")}
    with Portal(tmp_path, program=[PROGRAMS / "countersign"], **settings) as portal:
        assert {f"COUNTERSIGN_{name}" for name in portal.settings} < SERVICES["web"]["environment"].keys()
        assert "countersign migrate" in portal.run(*SERVICES["worker"]["command"][1:], expect=2).stderr
        portal.run(*SERVICES["migrate"]["command"][1:])
        portal.run(*SERVICES["worker"]["healthcheck"]["test"][2:], expect=1)

        processes = [portal.start(*on_loopback(SERVICES[name]["command"][1:])) for name in LASTING]
        processes[0].wait_until(portal.is_healthy, "the portal")  # Each health check costs a process of its own.
        for name, process in zip(LASTING, processes, strict=True):
            program, *arguments = on_loopback(SERVICES[name]["healthcheck"]["test"][1:])
            check = [PROGRAMS / program, *arguments]
            process.wait_until(lambda check=check: run(check, env=portal.environment()).returncode == 0, name)

        first = ["create-admin", "--email", "admin@example.com", "--name", "Administrator", "--password-stdin"]
        assert run([*portal.program, *first], input=world.PASSWORD.encode(), env=portal.environment()).returncode == 0
        assert [process.stop() for process in processes] == [0, 0, 0, 0]
        assert [json.loads(line) for line in portal.log.splitlines() if "ERROR" in line] == []
