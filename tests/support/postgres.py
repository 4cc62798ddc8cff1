"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.servers import free_port


def _programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).parent for path in found if path), None)


class Postgres:
    @staticmethod
    def why_missing():
        return None if _programs() else "no PostgreSQL server: install Debian's postgresql"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._run("initdb", "-U", "agent", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        self.execute("postgres", "CREATE ROLE reader LOGIN")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [_programs() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def offer_tls(self):
        """Restarts it with a certificate for `localhost`, which is its own authority."""
        self.stop()
        subprocess.run(
            [
                *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"),
                *("-subj", "/CN=localhost", "-keyout", "server.key", "-out", "server.crt"),
            ],
            user=self._user,
            cwd=(data := self._folder / "data"),
            check=True,
            capture_output=True,
        )
        with (data / "postgresql.conf").open("a") as settings:
            settings.write("ssl = on\n")
        self.start()
        return data / "server.crt"

    @property
    def socket_folder(self):
        return self._folder

    def url(self, database, role="agent", driver="+asyncpg"):
        return f"postgresql{driver}://{role}@127.0.0.1:{self.port}/{database}"

    def connect(self, database, **options):
        return psycopg.connect(self.url(database, driver=""), **options)

    def execute(self, database, sql, values=None):
        with self.connect(database, autocommit=True) as connection:
            cursor = connection.execute(sql, values)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """One in which the role `reader` may only SELECT from what the agent creates."""
        name = f"db_{uuid.uuid4().hex}"
        self.execute("postgres", f"CREATE DATABASE {name}")
        self.execute(name, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader")
        return name
