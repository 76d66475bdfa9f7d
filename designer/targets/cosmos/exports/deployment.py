"""deploy/: an ARM template and a Bicep file for the database and its containers."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from designer.exports import javascript
from designer.exports.identifiers import Scope
from designer.exports.literals import Code, Syntax, json_file, json_scalar
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection
from designer.layout.names import styled, words
from designer.targets.cosmos import limits
from designer.targets.cosmos.capacity import Offer, Provision, provision
from designer.targets.cosmos.exports.containers import resource
from designer.targets.cosmos.throughput import usage
from designer.text import quoted

GROUP = FileGroup(
    "Deployment",
    "The database and its containers, with the design's capacity, for an existing account: "
    "`az deployment group create -g GROUP -f deploy/main.bicep -p accountName=ACCOUNT`, or the "
    "same with `azuredeploy.json`. Serverless capacity needs a serverless account.",
)
INDEX_GROUP = FileGroup(
    "Secondary indexes",
    "Deploy one of these after the containers, in the same way. The account needs continuous "
    "backup and global secondary indexes turned on. Their reads are eventually consistent.",
)
API_VERSION = "2025-10-15"
# That version knows no secondary indexes, so they have a template of their own.
INDEX_API_VERSION = "2024-05-15-preview"
ACCOUNT = "Microsoft.DocumentDB/databaseAccounts"
DATABASE = f"{ACCOUNT}/sqlDatabases"
CONTAINER = f"{DATABASE}/containers"
_ABOUT_ACCOUNT = "An existing Azure Cosmos DB for NoSQL account in this resource group."
_ABOUT_DATABASE = "The database that holds the containers."
_ACCOUNT_AND_DATABASE = "parameters('accountName'), parameters('databaseName')"


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("deploy/azuredeploy.json", GROUP, "json", lambda: json_file(_arm(export)))
    # Pygments has no lexer for Bicep, whose strings and comments look like JavaScript's.
    yield ExportFile("deploy/main.bicep", GROUP, "javascript", lambda: _bicep(export))
    if export.layout.secondary_indexes:
        arm, bicep = "deploy/secondary-indexes.json", "deploy/secondary-indexes.bicep"
        yield ExportFile(arm, INDEX_GROUP, "json", lambda: json_file(_arm_of_indexes(export)))
        yield ExportFile(bicep, INDEX_GROUP, "javascript", lambda: _bicep_of_indexes(export))


def database_name(export: Export) -> str:
    return styled(words(export.design.name), export.design.naming)


def provision_of(export: Export) -> Provision:
    return provision(export.design, usage(export.layout))


def options(offer: Offer | None) -> dict[str, Any]:
    """An offer as the templates write it."""
    if offer is None:
        return {}
    throughput = min(offer.throughput, limits.THROUGHPUT)
    if offer.autoscale:
        return {"autoscaleSettings": {"maxThroughput": throughput}}
    return {"throughput": throughput}


def _properties(definition: dict[str, Any], offer: Offer | None) -> dict[str, Any]:
    return {"resource": definition} | ({"options": options(offer)} if offer else {})


def _container(container: Collection, plan: Provision) -> dict[str, Any]:
    return _properties(resource(container), plan.containers.get(container.name))


def _indexes(export: Export) -> list[Collection]:
    return [index.container for index in export.layout.secondary_indexes]


def _arm(export: Export) -> dict[str, Any]:
    plan = provision_of(export)
    database = {
        "type": DATABASE,
        "apiVersion": API_VERSION,
        "name": f"[format('{{0}}/{{1}}', {_ACCOUNT_AND_DATABASE})]",
        "properties": _properties({"id": "[parameters('databaseName')]"}, plan.database),
    }
    after = {"dependsOn": [f"[resourceId('{DATABASE}', {_ACCOUNT_AND_DATABASE})]"]}
    containers = (
        _arm_container(one, plan, API_VERSION, after) for one in export.layout.collections
    )
    return _arm_template(export, [database, *containers])


def _arm_of_indexes(export: Export) -> dict[str, Any]:
    plan = provision_of(export)
    indexes = [_arm_container(one, plan, INDEX_API_VERSION, {}) for one in _indexes(export)]
    return _arm_template(export, indexes)


def _arm_container(
    container: Collection, plan: Provision, version: str, more: dict[str, Any]
) -> dict[str, Any]:
    name = _arm_string(container.name)
    return {
        "type": CONTAINER,
        "apiVersion": version,
        "name": f"[format('{{0}}/{{1}}/{{2}}', {_ACCOUNT_AND_DATABASE}, {name})]",
        **more,
        "properties": _container(container, plan),
    }


def _arm_template(export: Export, resources: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "parameters": {
            "accountName": {"type": "string", "metadata": {"description": _ABOUT_ACCOUNT}},
            "databaseName": {
                "type": "string",
                "defaultValue": database_name(export),
                "metadata": {"description": _ABOUT_DATABASE},
            },
        },
        "resources": resources,
    }


def _arm_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _bicep_scalar(value: object) -> str:
    if not isinstance(value, str):
        return json_scalar(value)
    return "'" + re.sub(r"[\\']|\$(?=\{)", r"\\\g<0>", value) + "'"


_BICEP = Syntax(_bicep_scalar, str, trailing_comma="", comma_between_lines="")


def _bicep(export: Export) -> Iterator[str]:
    plan = provision_of(export)
    properties = _properties({"id": Code("databaseName")}, plan.database)
    yield _bicep_head(export, "database and containers", "", {"properties": properties})
    yield from _bicep_containers(export.layout.collections, plan, API_VERSION)


def _bicep_of_indexes(export: Export) -> Iterator[str]:
    yield _bicep_head(export, "global secondary indexes", " existing", {})
    yield from _bicep_containers(_indexes(export), provision_of(export), INDEX_API_VERSION)


def _bicep_head(export: Export, what: str, existing: str, database: dict[str, Any]) -> str:
    about = "\n".join(javascript.comment(f"The {what} of {quoted(export.design.name)}."))
    body = _BICEP.literal({"parent": Code("account"), "name": Code("databaseName"), **database})
    return f"""{about}

@description('{_ABOUT_ACCOUNT}')
param accountName string

@description('{_ABOUT_DATABASE}')
param databaseName string = {_bicep_scalar(database_name(export))}

resource account '{ACCOUNT}@{API_VERSION}' existing = {{
  name: accountName
}}

resource database '{DATABASE}@{API_VERSION}'{existing} = {body}
"""


def _bicep_containers(
    containers: Iterable[Collection], plan: Provision, version: str
) -> Iterator[str]:
    symbols = Scope("camelCase")
    for container in containers:
        # Bicep's own names are ASCII.
        symbol = symbols.new(f"{re.sub('[^A-Za-z0-9]', ' ', container.name)} container")
        head = {"parent": Code("database"), "name": container.name}
        body = _BICEP.literal(head | {"properties": _container(container, plan)})
        yield f"\nresource {symbol} '{CONTAINER}@{version}' = {body}\n"
