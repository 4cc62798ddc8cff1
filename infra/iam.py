"""Binds roles, one member at a time, so that nobody else's bindings are replaced."""

import hashlib
from dataclasses import astuple
from typing import Any, NamedTuple, assert_never

import pulumi
import pulumi_gcp as gcp

from adk_inspect.config import addresses
from infra import places
from infra.access import IamRole
from infra.cloud import Cloud
from infra.places import Place


class Holder(NamedTuple):
    name: str
    member: pulumi.Input[str]
    account: gcp.serviceaccount.Account | None = None
    parent: pulumi.Resource | None = None

    @classmethod
    def of(
        cls, name: str, account: gcp.serviceaccount.Account, parent: pulumi.Resource | None = None
    ) -> "Holder":
        return cls(name, account.member, account, parent)


def _only(expression: str) -> Any:
    return {"title": "adk-inspect", "expression": expression} if expression else None


def _dataset_member(holder: Holder) -> dict[str, Any]:
    if holder.account:
        return {"user_by_email": holder.account.email}
    kind, _, email = holder.name.partition(":")
    return {"user_by_email": email} if kind == "serviceAccount" else {"iam_member": holder.name}


def _label(place: Place) -> str:
    if isinstance(place, places.Project) and place.condition:
        return f"{place.project}/{hashlib.sha256(place.condition.encode()).hexdigest()[:8]}"
    return "/".join(filter(None, astuple(place))) or "itself"


class Iam:
    def __init__(self, cloud: Cloud, made: dict[Place, pulumi.Resource]) -> None:
        """`made` holds the places that this stack creates, which a binding must wait for."""
        self._cloud, self._made = cloud, made
        self._roles: dict[tuple[IamRole, str], pulumi.Output[str]] = {}

    def _role(self, role: IamRole, project: str) -> pulumi.Input[str]:
        """A custom role can be bound only within the project that defines it."""
        if not role.permissions:
            return role.name
        if (role, project) not in self._roles:
            self._roles[role, project] = gcp.projects.IAMCustomRole(
                f"{project}/{role.name}",
                project=project,
                role_id=self._cloud.stack.name(role.name).replace("-", "_"),
                title=f"adk-inspect: {role.name}",
                permissions=role.permissions,
                opts=self._cloud.options(),
            ).name
        return self._roles[role, project]

    def bind(self, holder: Holder, role: IamRole, place: Place) -> pulumi.Resource:
        stack = self._cloud.stack
        if isinstance(place, addresses.Dataset):
            # An upgrade deletes the older kind of binding last, and with it any of the same role.
            role = role._replace(name=f"dataset_{role.name}")
        name = f"{holder.name}/{role.name.removeprefix('roles/')}/{_label(place)}"
        after = [self._made[place]] if place in self._made else []

        def within(project: str) -> dict[str, Any]:
            options = self._cloud.options(*after, parent=holder.parent)
            return {"member": holder.member, "role": self._role(role, project), "opts": options}

        match place:
            case places.Project(project, condition):
                return gcp.projects.IAMMember(
                    name, project=project, condition=_only(condition), **within(project)
                )
            case addresses.FirestoreDatabase(project, database):
                condition = f'resource.name=="projects/{project}/databases/{database}"'
                return gcp.projects.IAMMember(
                    name, project=project, condition=_only(condition), **within(project)
                )
            case addresses.Bucket(bucket, path) | places.StoredFile(bucket, path):
                start = f"projects/_/buckets/{bucket}/objects/{path}"
                is_file = isinstance(place, places.StoredFile)
                test = f'=="{start}"' if is_file else f'.startsWith("{start}/")'
                return gcp.storage.BucketIAMMember(
                    name,
                    bucket=bucket,
                    condition=_only(path and f"resource.name{test}"),
                    **within(stack.bucket_projects.get(bucket, stack.project)),
                )
            case addresses.Dataset(project, dataset):
                # DatasetIamMember would remove the dataset's authorized views.
                given = {key: value for key, value in within(project).items() if key != "member"}
                return gcp.bigquery.DatasetAccess(
                    name, project=project, dataset_id=dataset, **given, **_dataset_member(holder)
                )
            case places.Subnetwork(path):
                _, project, _, region, _, subnetwork = path.split("/")
                return gcp.compute.SubnetworkIAMMember(
                    name, project=project, region=region, subnetwork=subnetwork, **within(project)
                )
            case places.Table(project, dataset, table):
                return gcp.bigquery.IamMember(
                    name, project=project, dataset_id=dataset, table_id=table, **within(project)
                )
            case addresses.LogView(project, location, bucket, view):
                return gcp.logging.LogViewIamMember(
                    name,
                    parent=f"projects/{project}",
                    location=location,
                    bucket=bucket,
                    name=view,
                    **within(project),
                )
            case places.Secret():
                secret = self._made[place]
                assert isinstance(secret, gcp.secretmanager.Secret)  # noqa: S101
                return gcp.secretmanager.SecretIamMember(
                    name, project=stack.project, secret_id=secret.secret_id, **within(stack.project)
                )
            case places.OwnAccount():
                assert holder.account  # noqa: S101 - only functions are given this
                return gcp.serviceaccount.IAMMember(
                    name, service_account_id=holder.account.name, **within(stack.project)
                )
            case _:
                assert_never(place)
