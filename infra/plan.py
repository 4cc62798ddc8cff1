"""Runs the real program under Pulumi's mocks, with no credentials and no network."""

import hashlib
import json
import tempfile
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
import pulumi
import yaml
from pulumi.runtime import MockCallArgs, MockResourceArgs, Mocks
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.rpc import is_rpc_secret

from adk_inspect.common.problems import SetupError
from infra.program import declare
from infra.quotas import quota_warnings
from infra.review import Resource, permission_table
from infra.settings import FOLDER, NAMESPACE

PROJECT_NUMBER = "123456789012"
# Stands for each encrypted setting. Its form passes the checks on all of them.
_SECRET = "https://secret.invalid/not-decrypted-in-a-plan"  # noqa: S105


class Recorder(Mocks):
    """Notes each resource, and makes up what Google would assign to it."""

    def __init__(self) -> None:
        self.resources: list[Resource] = []

    def call(self, args: MockCallArgs) -> tuple[dict[str, str], list[tuple[str, str]]]:
        return {"number": PROJECT_NUMBER}, []  # the one look-up that a plan makes

    def new_resource(self, args: MockResourceArgs) -> tuple[str, dict[str, Any]]:
        self.resources.append({"type": args.typ, "name": args.name, "inputs": _shown(args.inputs)})
        assigned = _assigned(args.typ.rpartition(":")[2], {"name": args.name, **args.inputs})
        return assigned.pop("id", args.inputs.get("name", args.name)), args.inputs | assigned


def _assigned(kind: str, inputs: dict[str, Any]) -> dict[str, Any]:
    project, name = f"projects/{inputs.get('project')}", inputs["name"]
    # Small enough to survive as a float, so audience.py has nothing to ask Google.
    number = int(hashlib.sha256(name.encode()).hexdigest()[:12], 16)
    match kind:
        case "Account":
            email = f"{inputs['accountId']}@{inputs['project']}.iam.gserviceaccount.com"
            path = f"{project}/serviceAccounts/{email}"
            return {"id": path, "name": path, "email": email, "member": f"serviceAccount:{email}"}
        case "ServiceIdentity":
            email = f"service-{PROJECT_NUMBER}@gcp-sa-iap.iam.gserviceaccount.com"
            return {"member": f"serviceAccount:{email}"}
        case "ProjectSink":
            email = f"service-{PROJECT_NUMBER}@gcp-sa-logging.iam.gserviceaccount.com"
            return {"writerIdentity": f"serviceAccount:{email}"}
        case "IAMCustomRole":
            return {"name": f"{project}/roles/{inputs['roleId']}"}
        case "BackendService":
            return {"id": f"{project}/global/backendServices/{name}", "generatedId": number}
        case "ProjectBucketConfig":
            return {"id": f"{project}/locations/{inputs['location']}/buckets/{inputs['bucketId']}"}
        case "Repository":
            place = f"{project}/locations/{inputs['location']}"
            return {"id": f"{place}/repositories/{inputs['repositoryId']}"}
        case "Secret":
            return {"id": f"{project}/secrets/{inputs['secretId']}"}
        case "SecretVersion":
            return {"version": "1"}
        case "NotificationChannel":
            return {"name": f"{project}/notificationChannels/{number}"}
        case "Function":
            uri = f"https://{name}-{PROJECT_NUMBER}.{inputs['location']}.run.app"
            return {"serviceConfig": inputs["serviceConfig"] | {"uri": uri}}
        case "GlobalAddress":
            return {"address": "203.0.113.10"}
    return {}


def _shown(value: Any, secret: bool = False) -> Any:
    """Pulumi marks all of a block as secret if one of its strings is."""
    if is_rpc_secret(value):
        return _shown(value["value"], secret=True)
    match value:
        case dict():
            return {key: _shown(item, secret) for key, item in sorted(value.items())}
        case list():
            return [_shown(item, secret) for item in value]
        case str() if secret:
            return "[secret]"
        case float() if value.is_integer():  # Pulumi's protocol has only floats
            return int(value)
        case pulumi.FileAsset():
            return Path(value.path).name
    return value


def load_stack(path: Path) -> None:
    """Hands a stack file's settings to Pulumi's runtime, as its command line would."""
    try:
        given = dict(yaml.safe_load(path.read_bytes())["config"])
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the stack's name.") from None
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" See line {mark.line + 1}." if mark else ""
        raise SetupError(f"{path} must be YAML with a `config` map.{place}") from None
    values, secrets = {}, []
    for name, value in given.items():
        key = name if ":" in str(name) else f"{NAMESPACE}:{name}"
        if isinstance(value, dict) and "secure" in value:
            value = _SECRET
            secrets.append(key)
        if value is not None:
            values[key] = value if isinstance(value, str) else json.dumps(value, default=str)
    pulumi.runtime.set_all_config(values, secrets)


def plan(stack_file: Path, monitor: MockMonitor) -> None:
    load_stack(stack_file)
    pulumi.runtime.set_mocks(monitor.mocks, NAMESPACE, "plan", preview=False, monitor=monitor)
    with tempfile.TemporaryDirectory() as folder:
        pulumi.runtime.test(lambda: declare(Path(folder)))()  # type: ignore[no-untyped-call]


@click.command()
@click.option("--stack", default="example", show_default=True, help="Reads Pulumi.STACK.yaml.")
@click.option("--table", is_flag=True, help="Print who may do what, as Markdown.")
def main(stack: str, table: bool) -> None:
    """Prints every resource that `pulumi up` would make, as a JSON list."""
    recorder = Recorder()
    try:
        plan(FOLDER / f"Pulumi.{stack}.yaml", MockMonitor(recorder))
    except SetupError as error:
        raise click.ClickException(str(error)) from None
    resources = sorted(recorder.resources, key=itemgetter("type", "name"))
    for warning in quota_warnings(resources):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(permission_table(resources) if table else json.dumps(resources, indent=2))


if __name__ == "__main__":
    main()
