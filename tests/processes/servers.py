"""PostgreSQL, Redis and an S3 stand-in, each on a port and in a folder of its own."""

import logging
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psycopg
import redis

from tests.processes.running import Process, free_port, listens


class Server:
    """Use it as a context manager. After `stop()`, `start()` brings it back on the same port."""

    stop_signal = signal.SIGKILL
    options = {}

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="countersign-server-"))
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        self.process = Process(self.command(), self.folder / "log", cwd=self.folder, **self.options)
        self.process.wait_until(self.answers, type(self).__name__)

    def stop(self):
        self.process.stop(self.stop_signal)

    def answers(self):
        return listens(self.port)


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # No checkpoint, so the next start recovers as from a crash.

    def __init__(self):
        super().__init__()
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.options = {"user": nobody.pw_uid, "group": nobody.pw_gid}
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        assert initdb, "PostgreSQL is not installed. `make test` installs it."
        self.programs = Path(initdb).resolve().parent
        arguments = ["--username=countersign", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync", "data"]
        subprocess.run([initdb, *arguments], cwd=self.folder, check=True, capture_output=True, **self.options)

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]

    def url(self, database="postgres"):
        return f"postgresql://countersign@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self):
        """The address of an empty database."""
        name = f"portal_{uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    """It keeps nothing, so a restart loses every message."""

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url)


class S3:
    """moto keeps its buckets in this process, so they outlast `stop()` and `start()`."""

    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        from moto.server import ThreadedMotoServer

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self.server.start()

    def stop(self):
        self.server.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def client(self):
        import boto3

        return boto3.client("s3", "us-east-1", endpoint_url=self.url, aws_access_key_id="a", aws_secret_access_key="b")

    def new_bucket(self):
        """The settings of a portal that stores its files in an empty bucket."""
        name = uuid4().hex
        self.client().create_bucket(Bucket=name)
        keys = {"S3_ACCESS_KEY": "a", "S3_SECRET_KEY": "b"}
        return {"S3_BUCKET": name, "S3_ENDPOINT": self.url, "S3_REGION": "us-east-1", **keys}
