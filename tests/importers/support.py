import io

from designer.design.file import to_data
from designer.importers.reading import ImportOptions, import_sources
from designer.importers.streams import Source


def imported(files, **options):
    """Imports {name: text or bytes}, or one text as dump.txt."""
    files = files if isinstance(files, dict) else {"things.txt": files}
    sources = [
        Source(name, io.BytesIO(content if isinstance(content, bytes) else content.encode()))
        for name, content in files.items()
    ]
    return import_sources(sources, ImportOptions(**options))


def entities(result):
    return {entity.name: entity for entity in result.design.entities}


def links(result):
    return {link.name: link for link in result.design.relationships}


def fields(owner):
    """{name: the field as a design file spells it, without its names}."""
    spelt = {field.name: to_data(field) for field in owner.fields}
    names = ("name", "source_column")
    return {name: {k: v for k, v in data.items() if k not in names} for name, data in spelt.items()}


def notes(result, verdict):
    """(line, text) of every note with this verdict."""
    topics = [topic for topic in result.report.topics() if topic.verdict == verdict]
    return [(note.place.line, note.text) for topic in topics for note in topic.notes]
