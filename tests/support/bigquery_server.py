"""A loopback stand-in for BigQuery's REST API, for the real client.

It runs the SQL that it receives: sqlglot translates it and DuckDB executes it. So it checks a
query's logic, its parameters and the client's use, and not that BigQuery would accept the dialect.

    with BigQueryServer() as server:
        monkeypatch.setenv("ADK_INSPECT_BIGQUERY_ENDPOINT", server.address)
        server.create_table("project.dataset.table", [{"name": "id", "type": "STRING"}])
        server.load("project.dataset.table", [{"id": "a"}])
"""

import json
import tempfile
import threading
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import duckdb
import sqlglot
from sqlglot import exp
from werkzeug import Request, Response
from werkzeug.routing import Map, Rule

from tests.support.servers import serving

_TO_DUCKDB = {
    "STRING": "VARCHAR",
    "INTEGER": "BIGINT",
    "INT64": "BIGINT",
    "FLOAT": "DOUBLE",
    "FLOAT64": "DOUBLE",
    "BOOLEAN": "BOOLEAN",
    "BOOL": "BOOLEAN",
    "TIMESTAMP": "TIMESTAMPTZ",
    "DATE": "DATE",
    "JSON": "JSON",
}
_FROM_DUCKDB = {
    "VARCHAR": "STRING",
    "DOUBLE": "FLOAT",
    "FLOAT": "FLOAT",
    "BOOLEAN": "BOOLEAN",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
    "TIMESTAMP": "TIMESTAMP",
    "DATE": "DATE",
    "JSON": "JSON",
}
_PROJECT = "/bigquery/v2/projects/<project>"
_TABLE = _PROJECT + "/datasets/<dataset>/tables/<table>"
_ROUTES = Map(
    [
        Rule(_PROJECT + "/queries", endpoint="query", methods=["POST"]),
        Rule(_PROJECT + "/queries/<job>", endpoint="page"),
        Rule(_PROJECT + "/jobs/<job>", endpoint="job"),
        Rule(_TABLE, endpoint="table"),
        Rule(_TABLE + "/insertAll", endpoint="insert", methods=["POST"]),
    ]
)
_EPOCH = datetime.fromtimestamp(0, UTC)


class _RefusalError(Exception):
    """Holds a status, a reason and a message."""


class BigQueryServer:
    def __init__(self):
        self.queries = []
        """The body of each query request."""
        self.page_size = 10_000
        self.refusal = None
        """While set, a status and a reason for every answer, such as (403, "accessDenied")."""
        self.lost_answers = 0
        """This many inserts are stored and then answered with a 503, so a retry lands twice."""
        self.open = threading.Event()
        """Clear it to make every request hang."""
        self.open.set()
        self._schemas, self._partitions, self._results = {}, {}, {}
        self._lock = threading.RLock()
        self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
        self._database.execute("SET TimeZone = 'UTC'")

    def __enter__(self):
        self._stack = ExitStack()
        self.address = self._stack.enter_context(serving(self._answer)).removeprefix("http://")
        return self

    def __exit__(self, *_):
        self.open.set()
        self._stack.close()

    def create_table(self, table_id, schema, partition_filter=None):
        """`schema` is in the API's JSON form. A query must filter on `partition_filter`."""
        columns = ", ".join(f'"{field["name"]}" {_column_type(field)}' for field in schema)
        self._schemas[table_id], self._partitions[table_id] = schema, partition_filter
        with self._lock:
            self._database.execute(f'CREATE OR REPLACE TABLE "{table_id}" ({columns})')

    def create_view(self, view_id, sql):
        self._schemas[view_id] = []
        with self._lock:
            self._database.execute(f'CREATE VIEW "{view_id}" AS {self._translate(sql, [])}')

    def load(self, table_id, rows):
        """Rows are plain values: a JSON column takes the value itself, and not its text."""
        columns = {field["name"]: _column_type(field) for field in self._schemas[table_id]}
        with self._lock, tempfile.NamedTemporaryFile("w") as file:
            file.writelines(json.dumps(row, default=str) + "\n" for row in rows)
            file.flush()
            self._database.execute(
                f'INSERT INTO "{table_id}" FROM read_json(?,'
                f" format = 'newline_delimited', columns = {columns})",
                [file.name],
            )

    def rows(self, table_id):
        with self._lock:
            return self._run(f'FROM "{table_id}"')[1]

    @Request.application
    def _answer(self, request):
        self.open.wait()
        endpoint, path = _ROUTES.bind_to_environ(request.environ).match()
        try:
            if self.refusal:
                raise _RefusalError(*self.refusal, "Refused by the test.")
            with self._lock:
                status, body = 200, getattr(self, f"_{endpoint}")(request, **path)
        except _RefusalError as refusal:
            status, reason, message = refusal.args
            errors = [{"reason": reason, "message": message}]
            body = {"error": {"code": status, "message": message, "errors": errors}}
        return Response(json.dumps(body), status, mimetype="application/json")

    def _schema(self, table_id):
        if table_id not in self._schemas:
            raise _RefusalError(404, "notFound", f"Not found: Table {table_id}")
        return self._schemas[table_id]

    def _table(self, request, project, dataset, table):
        return {
            "tableReference": {"projectId": project, "datasetId": dataset, "tableId": table},
            "schema": {"fields": self._schema(f"{project}.{dataset}.{table}")},
        }

    def _insert(self, request, project, dataset, table):
        table_id = f"{project}.{dataset}.{table}"
        fields = {field["name"]: field for field in self._schema(table_id)}
        required = [name for name, field in fields.items() if field.get("mode") == "REQUIRED"]
        rows = [row["json"] for row in request.json["rows"]]
        if request.json.get("ignoreUnknownValues"):
            rows = [{name: row[name] for name in row.keys() & fields.keys()} for row in rows]
        reasons = {
            index: "invalid"
            for index, row in enumerate(rows)
            if row.keys() - fields.keys() or any(row.get(name) is None for name in required)
        }
        if reasons and not request.json.get("skipInvalidRows"):
            reasons = dict.fromkeys(range(len(rows)), "stopped") | reasons
        self.load(table_id, [row for index, row in enumerate(rows) if index not in reasons])
        if self.lost_answers:
            self.lost_answers -= 1
            raise _RefusalError(503, "backendError", "The answer was lost.")
        errors = [{"index": i, "errors": [{"reason": reason}]} for i, reason in reasons.items()]
        return {"insertErrors": errors} if errors else {}

    def _query(self, request, project):
        self.queries.append(request.json)
        job = uuid.uuid4().hex
        try:
            sql = self._translate(request.json["query"], request.json.get("queryParameters", []))
            self._results[job] = self._run(sql)
        except (duckdb.Error, sqlglot.errors.SqlglotError) as error:
            raise _RefusalError(400, "invalidQuery", str(error)) from error
        return self._page(request, project, job)

    def _page(self, request, project, job):
        fields, rows = self._results[job]
        start = int(request.args.get("pageToken", 0))
        end = start + self.page_size
        return {
            "jobReference": {"projectId": project, "jobId": job, "location": "US"},
            "jobComplete": True,
            "schema": {"fields": fields},
            "totalRows": str(len(rows)),
            "rows": [_record(fields, row) for row in rows[start:end]],
            **({"pageToken": str(end)} if end < len(rows) else {}),
        }

    def _job(self, request, project, job):
        return {
            "jobReference": {"projectId": project, "jobId": job, "location": "US"},
            "configuration": {"query": {"query": ""}},
            "status": {"state": "DONE"},
        }

    def _translate(self, sql, parameters):
        tree = sqlglot.parse_one(sql, read="bigquery")
        for table in list(tree.find_all(exp.Table)):
            if table.db:
                table_id = ".".join(part.name for part in table.parts)
                self._schema(table_id)
                self._check_partition_filter(table, table_id)
                name = exp.to_identifier(table_id, quoted=True)
                table.replace(exp.Table(this=name, alias=table.args.get("alias")))
        values = {parameter["name"]: parameter for parameter in parameters}
        for used in list(tree.find_all(exp.Parameter)):
            if not (given := values.get(used.name)):
                raise _RefusalError(400, "invalidQuery", f"Parameter {used.name} not found")
            used.replace(_literal(given["parameterType"], given["parameterValue"]))
        return tree.sql("duckdb")

    def _check_partition_filter(self, table, table_id):
        if column := self._partitions.get(table_id):
            where = table.parent_select.args.get("where")
            if not where or column not in {used.name for used in where.find_all(exp.Column)}:
                raise _RefusalError(400, "invalidQuery", f"A filter over {column} is required")

    def _run(self, sql):
        result = self._database.sql(sql)
        fields = list(map(_field, result.columns, result.types))
        lines = result.set_alias("whole_row").project("to_json(whole_row)").fetchall()
        return fields, [json.loads(line) for (line,) in lines]


def _column_type(field):
    if field["type"] in ("RECORD", "STRUCT"):
        members = (f'"{member["name"]}" {_column_type(member)}' for member in field["fields"])
        name = f"STRUCT({', '.join(members)})"
    else:
        name = _TO_DUCKDB[field["type"]]
    return name + "[]" * (field.get("mode") == "REPEATED")


def _literal(kind, given):
    if kind["type"] == "ARRAY":
        items = [_literal(kind["arrayType"], item) for item in given.get("arrayValues", [])]
        return exp.Array(expressions=items)
    return exp.cast(exp.convert(given.get("value")), _TO_DUCKDB[kind["type"]], dialect="duckdb")


def _field(name, kind):
    if kind.id == "list":
        return _field(name, kind.child) | {"mode": "REPEATED"}
    if kind.id == "struct":
        return {"name": name, "type": "RECORD", "fields": [_field(*c) for c in kind.children]}
    other = "FLOAT" if kind.id == "decimal" else "INTEGER"
    return {"name": name, "type": _FROM_DUCKDB.get(str(kind), other)}


def _record(fields, row):
    return {"f": [{"v": _cell(field, row[field["name"]])} for field in fields]}


def _cell(field, value):
    if field.get("mode") == "REPEATED":
        return [{"v": _cell(field | {"mode": "NULLABLE"}, item)} for item in value or ()]
    if value is None:
        return None
    match field["type"]:
        case "RECORD":
            return _record(field["fields"], value)
        case "TIMESTAMP":
            time = datetime.fromisoformat(value).replace(tzinfo=UTC)
            return str((time - _EPOCH) // timedelta(microseconds=1))
        case "STRING" | "DATE":
            return value
    return json.dumps(value)
