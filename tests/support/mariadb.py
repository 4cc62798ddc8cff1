"""A real MariaDB or MySQL server on loopback, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pymysql

from tests.support.servers import free_port, running

_OPTIONS = ("--innodb-buffer-pool-size=32M", "--innodb-log-file-size=32M", "--skip-name-resolve")


def _program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


class MariaDb:
    program = "mariadbd"

    @staticmethod
    def why_missing():
        found = _program("mariadbd") and _program("mariadb-install-db")
        return None if found else "no MariaDB server: install Debian's mariadb-server-core"

    def __enter__(self):
        self._folder, self.port, self._server = Path(tempfile.mkdtemp()), free_port(), ExitStack()
        self.socket, self.authority = self._folder / "socket", self._folder / "data" / "ca.pem"
        self._options = ["--no-defaults", f"--datadir={self._folder / 'data'}", *_OPTIONS]
        self._options += ["--user=root"] if os.geteuid() == 0 else []
        subprocess.run(self._install(), check=True, capture_output=True)
        self.start()
        self.execute(None, "CREATE USER reader")
        return self

    def _install(self):
        accounts = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        return [_program("mariadb-install-db"), *self._options, *accounts]

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        listening = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.socket}"]
        hasty = "--innodb-flush-log-at-trx-commit=0"
        command = [_program(self.program), *self._options, *listening, hasty]
        self._server.enter_context(running(command, self.port))

    def stop(self):
        self._server.close()

    def url(self, database, role="root", driver="+asyncmy"):
        return f"mysql{driver}://{role}@127.0.0.1:{self.port}/{database}"

    def connect(self, database, **options):
        address = {"host": "127.0.0.1", "port": self.port, "ssl_disabled": True}
        return pymysql.connect(user="root", database=database, **address, **options)

    def execute(self, database, sql, values=None):
        with self.connect(database, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(sql, values)
            return list(cursor.fetchall())

    def new_database(self):
        """One in which the role `reader` may only SELECT."""
        name = f"db{uuid.uuid4().hex}"
        self.execute(None, f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        self.execute(None, f"GRANT SELECT ON {name}.* TO reader")
        return name


class MySql(MariaDb):
    """It offers TLS, under an authority of its own, as Cloud SQL does."""

    program = "mysqld"

    @staticmethod
    def why_missing():
        found = _program("mysqld")
        version = found and subprocess.check_output([found, "--version"], text=True)
        return None if found and "MariaDB" not in version else "needs conda-forge's mysql-server"

    def _install(self):
        self._options += ["--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"]
        (accounts := self._folder / "accounts.sql").write_text(
            "CREATE USER root@'127.0.0.1';\n"
            "GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        return [
            _program("mysqld"),
            *self._options,
            "--initialize-insecure",
            f"--init-file={accounts}",
        ]
