"""deploy/: an ARM template and a Bicep file for the database and its containers."""

import re
from collections.abc import Iterator
from typing import Any

from designer.exports import javascript
from designer.exports.identifiers import Scope
from designer.exports.literals import Code, Syntax, json_file, json_scalar
from designer.exports.registry import Export, ExportFile, FileGroup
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
API_VERSION = "2025-10-15"
ACCOUNT = "Microsoft.DocumentDB/databaseAccounts"
DATABASE = f"{ACCOUNT}/sqlDatabases"
CONTAINER = f"{DATABASE}/containers"
_ABOUT_ACCOUNT = "An existing Azure Cosmos DB for NoSQL account in this resource group."
_ABOUT_DATABASE = "The database to create or update."
_ACCOUNT_AND_DATABASE = "parameters('accountName'), parameters('databaseName')"


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("deploy/azuredeploy.json", GROUP, "json", lambda: json_file(_arm(export)))
    # Pygments has no lexer for Bicep, whose strings and comments look like JavaScript's.
    yield ExportFile("deploy/main.bicep", GROUP, "javascript", lambda: _bicep(export))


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


def _containers(export: Export, plan: Provision) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each container's name and properties."""
    for container in export.layout.collections:
        yield container.name, _properties(resource(container), plan.containers.get(container.name))


def _arm(export: Export) -> dict[str, Any]:
    plan = provision_of(export)
    database = {
        "type": DATABASE,
        "apiVersion": API_VERSION,
        "name": f"[format('{{0}}/{{1}}', {_ACCOUNT_AND_DATABASE})]",
        "properties": _properties({"id": "[parameters('databaseName')]"}, plan.database),
    }
    containers = [
        {
            "type": CONTAINER,
            "apiVersion": API_VERSION,
            "name": f"[format('{{0}}/{{1}}/{{2}}', {_ACCOUNT_AND_DATABASE}, {_arm_string(name)})]",
            "dependsOn": [f"[resourceId('{DATABASE}', {_ACCOUNT_AND_DATABASE})]"],
            "properties": properties,
        }
        for name, properties in _containers(export, plan)
    ]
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
        "resources": [database, *containers],
    }


def _arm_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _bicep_scalar(value: object) -> str:
    if not isinstance(value, str):
        return json_scalar(value)
    return "'" + re.sub(r"[\\']|\$(?=\{)", r"\\\g<0>", value) + "'"


_BICEP = Syntax(_bicep_scalar, str, trailing_comma="", comma_between_lines="")


def _bicep(export: Export) -> Iterator[str]:
    about = f"The database and containers of {quoted(export.design.name)}."
    plan = provision_of(export)
    database = _properties({"id": Code("databaseName")}, plan.database)
    yield "\n".join(javascript.comment(about))
    body = _BICEP.literal(
        {"parent": Code("account"), "name": Code("databaseName"), "properties": database}
    )
    yield f"""

@description('{_ABOUT_ACCOUNT}')
param accountName string

@description('{_ABOUT_DATABASE}')
param databaseName string = {_bicep_scalar(database_name(export))}

resource account '{ACCOUNT}@{API_VERSION}' existing = {{
  name: accountName
}}

resource database '{DATABASE}@{API_VERSION}' = {body}
"""
    symbols = Scope("camelCase")
    for name, properties in _containers(export, plan):
        # Bicep's own names are ASCII.
        symbol = symbols.new(f"{re.sub('[^A-Za-z0-9]', ' ', name)} container")
        body = _BICEP.literal({"parent": Code("database"), "name": name, "properties": properties})
        yield f"\nresource {symbol} '{CONTAINER}@{API_VERSION}' = {body}\n"
