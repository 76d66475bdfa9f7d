from argparse import ArgumentParser, Namespace
from collections import Counter

from designer.advice import advise
from designer.advice.summary import finding_data
from designer.commands.arguments import add_design, add_json, print_json
from designer.design.file import load_design
from designer.text import counted, listed


def configure(parser: ArgumentParser) -> None:
    add_design(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    findings = advise(load_design(arguments.design), arguments.target).findings
    totals = Counter(finding.severity for finding in findings)
    if arguments.json:
        print_json({"findings": [finding_data(finding) for finding in findings]})
    else:
        for finding in findings:
            print(f"{finding.severity}: {finding.place} [{finding.code}]")
            print(f"  {finding.message}\n  Fix: {finding.fix}")
        print(
            listed(counted(total, severity) for severity, total in totals.items()) or "No findings"
        )
    return 1 if totals["error"] else 0
