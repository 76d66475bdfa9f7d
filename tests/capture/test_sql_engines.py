"""An application runs on a real database, whose own statistics must give its workload back."""

import random
import subprocess

import pytest

from designer.advice import advise
from designer.capture.shapes import standard
from designer.capture.sql import RECIPES
from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from tests.capture.sql_forum import SCHEMA, brief, captured, rates
from tests.importers import engines
from tests.importers.support import imported
from tests.support import postgres
from tests.support.programs import program

SECONDS = 20
NEWEST = [{"field": "written", "descending": True}]
AUTHOR = {"relationship": "postAuthor", "fields": ["name"]}
WORKLOAD = [
    {"name": "show", "kind": "read", "entity": "Post", "per_second": 10, "where": [{"field": "id"}],
     "fields": ["title", "body"],
     "with": [AUTHOR, {"relationship": "postTags", "fields": ["label"]},
              {"relationship": "commentPost", "fields": ["body"], "sort": NEWEST,
               "with": [{"relationship": "commentUser", "fields": ["name"]}]}]},
    {"name": "feed", "kind": "read", "entity": "Post", "per_second": 6, "fields": ["title"],
     "where": [{"field": "deleted_at", "op": "exists", "value": False}], "sort": NEWEST,
     "limit": 10, "with": [AUTHOR, {"relationship": "commentPost", "count": True}]},
    {"name": "tagged", "kind": "read", "entity": "Post", "per_second": 2.5, "fields": ["title"],
     "where": [{"relationship": "postTags", "where": [{"field": "label"}]}]},
    {"name": "sign_in", "kind": "read", "entity": "User", "per_second": 3.5,
     "where": [{"field": "email"}]},
    {"name": "comment", "kind": "insert", "entity": "Comment", "per_second": 2},
    {"name": "publish", "kind": "insert", "entity": "Post", "per_second": 0.5,
     "with": [{"relationship": "postTags"}]},
    {"name": "rename", "kind": "update", "entity": "User", "per_second": 0.3, "fields": ["name"]},
]  # fmt: skip


class Forum:
    """Writes the SQL that each operation sends, with joins or as an ORM would."""

    def __init__(self):
        self.chance, self.posts = random.Random(1), 0
        self.comments = dict.fromkeys(range(1, 41), 0)

    def any(self, most=20):
        return self.chance.randint(1, most)

    def filling(self):
        for n in range(1, 21):
            yield f"INSERT INTO users (name, email) VALUES ('secret {n}', 'secret{n}@example.com')"
            yield f"INSERT INTO tags (label) VALUES ('secret{n}')"
        for action in (*[self.publish] * 40, *[self.comment] * 120):
            yield from action()

    def show(self):
        post = self.any(40)
        yield f"""SELECT p.title, p.body, u.name, t.label FROM posts p
            JOIN users u ON u.id = p.author_id LEFT JOIN post_tags pt ON pt.post_id = p.id
            LEFT JOIN tags t ON t.id = pt.tag_id WHERE p.id = {post}"""
        yield f"SELECT body, user_id FROM comments WHERE post_id = {post} ORDER BY written DESC"
        for _ in range(self.comments[post]):
            yield f"SELECT name FROM users WHERE id = {self.any()} LIMIT 1"

    def feed(self):
        yield """SELECT id, title, author_id, comments_count FROM posts WHERE deleted_at IS NULL
            ORDER BY written DESC LIMIT 10"""
        authors = ", ".join(str(self.any()) for _ in range(1 + self.any(6)))
        yield f"SELECT id, name FROM users WHERE id IN ({authors})"

    def tagged(self):
        yield f"""SELECT posts.title FROM posts INNER JOIN post_tags ON post_tags.post_id = posts.id
            INNER JOIN tags ON tags.id = post_tags.tag_id WHERE tags.label = 'secret{self.any()}'"""

    def sign_in(self):
        yield f"SELECT * FROM users WHERE email = 'secret{self.any()}@example.com'"

    def comment(self):
        self.comments[post := self.any(40)] += 1
        yield "BEGIN"
        yield f"""INSERT INTO comments (post_id, user_id, body)
            VALUES ({post}, {self.any()}, 'secret')"""
        yield f"UPDATE posts SET comments_count = comments_count + 1 WHERE id = {post}"
        yield "COMMIT"

    def publish(self):
        self.posts += 1
        yield f"INSERT INTO posts (author_id, title, body) VALUES ({self.any()}, 'a', 'secret')"
        tags = self.chance.sample(range(1, 21), 1 + self.any(2))
        yield f"INSERT INTO post_tags VALUES {', '.join(f'({self.posts}, {n})' for n in tags)}"

    def rename(self):
        yield f"UPDATE users SET name = 'secret {self.any(999)}' WHERE id = {self.any()}"

    def traffic(self):
        names = [one["name"] for one in WORKLOAD for _ in range(int(one["per_second"] * SECONDS))]
        for name in self.chance.sample(names, len(names)):
            yield from getattr(self, name)()


def script(statements):
    return "".join(f"{statement};\n" for statement in statements)


def check(dump, statistics):
    design = imported({"dump.sql": dump}).design
    result = captured(statistics, design, seconds=SECONDS)
    typed = design_from_data(to_data(design) | {"operations": WORKLOAD})
    # Each captured operation is recognised as the typed one, at its rate.
    again = captured(statistics, typed, seconds=SECONDS)
    assert {one.operation.name: one.operation.per_second for one in again.found} == {
        one["name"]: pytest.approx(one["per_second"], rel=0.1) for one in WORKLOAD
    }
    assert set(rates(result)) == {brief(standard(Graph(typed), one)) for one in typed.operations}
    assert advise(result.design).choices == advise(typed).choices
    assert result.coverage == 1
    assert "secret" not in repr(result)
    return result


def run(*command, script=""):
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_postgresql_gives_the_workload_back():
    forum = Forum()
    settings = "shared_preload_libraries=pg_stat_statements", "pg_stat_statements.track=all"
    with postgres.running(*settings) as url:
        psql = program("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", url
        run(*psql, script=SCHEMA + script(forum.filling()))
        dump = run(program("pg_dump"), url)
        start = ["CREATE EXTENSION pg_stat_statements", "SELECT pg_stat_statements_reset()"]
        run(*psql, script=script([*start, *forum.traffic()]))
        whole = run(*psql, "--csv", "-c", "SELECT * FROM pg_stat_statements")
        as_documented = run(*psql, "--csv", "-c", RECIPES["postgresql"])
    result = check(dump, whole)
    assert "less than today’s" in advise(result.design).redesign.headline
    assert set(rates(captured(as_documented, seconds=None))) == set(rates(result))


@pytest.mark.slow
def test_mariadb_gives_the_workload_back():
    forum = Forum()
    digests = "performance_schema.events_statements_summary_by_digest"
    with engines.mariadb("--performance-schema") as engine:
        schema = SCHEMA.replace("serial", "bigint AUTO_INCREMENT")
        name = engine.create(schema + script(forum.filling()))
        dump = engine.dump(name, [])
        engine.run(name, script([f"TRUNCATE {digests}", *forum.traffic()]))
        client = program("mariadb"), *engine.login, "--batch", name, "-e"
        whole = run(*client, f"SELECT * FROM {digests}")
        columns = ", ".join(f"posts.title AS title_{number}" for number in range(80))
        engine.run(name, f"SELECT {columns} FROM posts WHERE id = 1")
        as_documented = run(*client, RECIPES["mysql"])
    check(dump, whole)
    [cut] = captured(as_documented).uncovered
    assert (cut.subject, cut.reason[:27]) == ("SELECT on Post", "The statement is cut short.")
