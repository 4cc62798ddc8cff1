"""Has Google's real provider, which pulumi-gcp wraps, check planned resources under OpenTofu.

conda-forge has both: `micromamba create -p DIR -c conda-forge opentofu terraform-provider-google`.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

_SOURCE = "registry.terraform.io/hashicorp/google"
# Where Pulumi's name for a module is not the provider's.
_MODULES = {"cloudfunctionsv2": "cloudfunctions2", "projects": "project"}


def _plugins():
    program = shutil.which("tofu")
    folder = program and Path(program).resolve().parents[1] / "plugins"
    return folder if folder and (folder / _SOURCE).exists() else None


def why_no_tofu():
    return None if _plugins() else "needs conda-forge's opentofu and terraform-provider-google"


def _without_network():
    """Validating needs none, so where the system allows it the provider is given none."""
    prefix = ["unshare", "--map-root-user", "--net"]
    allowed = shutil.which("unshare") and not subprocess.call(
        [*prefix, "true"], stderr=subprocess.DEVNULL
    )
    return prefix if allowed else []


def _squashed(name):
    return name.replace("_", "").lower()


def _arguments(inputs, block):
    """Pulumi's inputs under the provider's names. A name that it lacks is left for it to refuse."""
    blocks = block.get("block_types", {})
    names = {_squashed(name): name for name in (*block.get("attributes", {}), *blocks)}
    arguments = {}
    for key, value in inputs.items():
        # Pulumi puts the name of a list in the plural.
        spellings = (key.lower(), key.lower().removesuffix("s"))
        name = next((names[spelling] for spelling in spellings if spelling in names), key)
        if name in blocks:
            items = value if isinstance(value, list) else [value]
            value = [_arguments(item, blocks[name]["block"]) for item in items]
        arguments[name] = value
    return arguments


class Provider:
    def __init__(self, folder):
        self._folder, self._prefix = folder, _without_network()
        required = {"required_providers": {"google": {"source": _SOURCE}}}
        (folder / "provider.tf.json").write_text(json.dumps({"terraform": required}))
        self._run("init", f"-plugin-dir={_plugins()}")
        schemas = json.loads(self._run("providers", "schema", "-json"))["provider_schemas"]
        self._schemas = schemas[_SOURCE]["resource_schemas"]
        self._kinds = {_squashed(kind): kind for kind in self._schemas}

    def _run(self, *arguments):
        environment = os.environ | {"TF_CLI_CONFIG_FILE": os.devnull}
        command = [*self._prefix, "tofu", *arguments]
        done = subprocess.run(
            command, cwd=self._folder, env=environment, capture_output=True, text=True, check=False
        )
        assert not done.returncode or arguments[0] == "validate", done.stderr
        return done.stdout

    def kind(self, token):
        """The provider's name for a type such as gcp:storage/bucket:Bucket, or None."""
        module, name = re.fullmatch(r"gcp:(\w+)/\w+:(\w+)", token).groups()
        module = "service" if (module, name) == ("serviceaccount", "Account") else module
        name = "TableIamMember" if (module, name) == ("bigquery", "IamMember") else name
        return self._kinds.get(f"google{_MODULES.get(module, module)}{name.lower()}")

    def objections(self, resources):
        """Each error or warning, with the name of its resource."""
        declared = {}
        for number, resource in enumerate(resources):
            kind = self.kind(resource["type"])
            arguments = _arguments(resource["inputs"], self._schemas[kind]["block"])
            declared.setdefault(kind, {})[f"r{number}"] = arguments
        text = json.dumps({"resource": declared}, indent=1)
        (self._folder / "main.tf.json").write_text(re.sub(r"([$%])\{", r"\1\1{", text))
        found = []
        for said in json.loads(self._run("validate", "-json"))["diagnostics"]:
            place = f"{said.get('address')} {said.get('snippet', {}).get('context')}"
            number = re.search(r"\.r(\d+)", place)
            name = resources[int(number[1])]["name"] if number else place
            found.append((name, f"{said['summary']}: {said['detail']}"))
        return found
