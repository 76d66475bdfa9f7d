"""A small forum in SQL, and ways to see what its statements become."""

import csv
import io
from functools import cache

from designer.capture import sql
from designer.capture.merging import merge
from designer.design.file import to_data
from designer.design.operations import QUERY_KEYS
from designer.importers.sources import Window
from tests.importers.support import imported

SCHEMA = """
CREATE TABLE users (id serial PRIMARY KEY, name varchar(40) NOT NULL,
    email varchar(80) NOT NULL UNIQUE, city varchar(40));
CREATE TABLE posts (id serial PRIMARY KEY, author_id bigint NOT NULL, editor_id bigint,
    title varchar(80) NOT NULL, body text NOT NULL, published boolean NOT NULL DEFAULT false,
    status varchar(9) NOT NULL DEFAULT 'draft' CHECK (status IN ('draft', 'live')),
    views int NOT NULL DEFAULT 0, comments_count int NOT NULL DEFAULT 0,
    written timestamp NOT NULL DEFAULT now(), deleted_at timestamp NULL,
    FOREIGN KEY (author_id) REFERENCES users (id), FOREIGN KEY (editor_id) REFERENCES users (id));
CREATE TABLE comments (id serial PRIMARY KEY, post_id bigint NOT NULL, user_id bigint NOT NULL,
    user_name varchar(40), body text NOT NULL, score int NOT NULL DEFAULT 0,
    written timestamp NOT NULL DEFAULT now(),
    FOREIGN KEY (post_id) REFERENCES posts (id), FOREIGN KEY (user_id) REFERENCES users (id));
CREATE TABLE tags (id serial PRIMARY KEY, label varchar(20) NOT NULL UNIQUE, colour varchar(7));
CREATE TABLE post_tags (post_id bigint NOT NULL, tag_id bigint NOT NULL,
    PRIMARY KEY (post_id, tag_id),
    FOREIGN KEY (post_id) REFERENCES posts (id), FOREIGN KEY (tag_id) REFERENCES tags (id));
CREATE TABLE follows (follower_id bigint NOT NULL, followed_id bigint NOT NULL,
    PRIMARY KEY (follower_id, followed_id),
    FOREIGN KEY (follower_id) REFERENCES users (id),
    FOREIGN KEY (followed_id) REFERENCES users (id));
"""


@cache
def forum():
    return imported({"forum.sql": SCHEMA}, dialect="postgresql").design


def table(rows, header=("query", "calls", "rows"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def captured(text, design=None, seconds=100, **options):
    design = design or forum()
    return merge(design, [sql.read_statistics(design, Window("s.csv", text), seconds, **options)])


def pasted(text, design=None):
    design = design or forum()
    return merge(design, [sql.read_query(design, "Pasted", text)])


def brief(operation):
    """ "read Post where(id) with(postAuthor[name])"."""
    keys = {k: v for k, v in to_data(operation).items() if k in (*QUERY_KEYS, "with")}
    return f"{keys.pop('kind')} {keys.pop('entity', '') or keys.pop('relationship')}{_parts(keys)}"


def _parts(keys):
    text = ""
    for key, value in keys.items():
        if key == "fields":
            text += f"[{' '.join(value)}]"
        elif isinstance(value, list) and key != "value":
            text += f" {key}({', '.join(map(_item, value))})"
        else:
            text += f" {key}" if value is True and key != "value" else f" {key}={value}"
    return text


def _item(item):
    if isinstance(item, str):
        return item
    if "of" in item:
        return f"{item['of']} {item.get('field', '')}".strip()
    rest = {k: v for k, v in item.items() if k not in ("field", "relationship")}
    return (item.get("field", item.get("relationship", "")) + _parts(rest)).strip()


def rates(result):
    return {brief(one.operation): one.operation.per_second for one in result.found}
