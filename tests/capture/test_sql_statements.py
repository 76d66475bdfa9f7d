"""What one SQL statement becomes."""

import logging
import random
import re

import pytest

from designer import edits
from designer.capture import sql
from designer.design.file import load_design, to_data
from designer.design.identifiers import with_ids
from designer.edits.moving_in import moved_into_owners
from designer.errors import InputError
from tests.capture.sql_forum import forum, pasted, rates
from tests.importers.support import imported
from tests.support.programs import ROOT

ROUNDS = 200
TEXT = """
SELECT * FROM posts WHERE id = $1 LIMIT 21
→ read Post where(id)

SELECT p.title, u.name FROM posts p JOIN users u ON u.id = p.author_id WHERE p.id = ?
→ read Post where(id)[title] with(postAuthor[name])

SELECT p.title, a.name, e.name FROM posts p, users a LEFT JOIN users e ON e.id = p.editor_id WHERE
  a.id = p.author_id AND p.id = 7
→ read Post where(id)[title] with(postAuthor[name], postEditor[name])

SELECT p.*, t.label FROM posts p LEFT JOIN post_tags pt ON pt.post_id = p.id LEFT JOIN tags t ON
  t.id = pt.tag_id WHERE p.id = %s
→ read Post where(id) with(postTags[label])

SELECT tags.* FROM tags INNER JOIN post_tags ON tags.id = post_tags.tag_id WHERE post_tags.post_id
  = :id
→ read Tag where(postTags)

SELECT tag_id FROM post_tags WHERE post_id = $1
→ read Tag where(postTags)[id]

SELECT p.title FROM posts p JOIN post_tags pt ON pt.post_id = p.id JOIN tags t ON t.id = pt.tag_id
  WHERE t.label = 'secret' ORDER BY p.written DESC LIMIT 20 OFFSET 40
→ read Post where(postTags where(label)) sort(written descending) limit=20[title]

SELECT p.title FROM posts p JOIN follows f ON f.followed_id = p.author_id WHERE f.follower_id = $1
→ read Post where(postAuthor where(follows to=parents))[title]

SELECT u.name, p.title FROM users u JOIN posts p ON p.author_id = u.id ORDER BY p.written DESC
  LIMIT 10
→ read Post sort(written descending) limit=10[title] with(postAuthor[name])

SELECT u.name, p.title FROM users u JOIN posts p ON p.author_id = u.id WHERE u.city = $1 ORDER BY
  p.written DESC LIMIT 10
→ read Post where(postAuthor where(city)) sort(written descending) limit=10[title]
  with(postAuthor[name])

SELECT p.title, c.body, u.name FROM posts p LEFT JOIN (comments c JOIN users u ON u.id =
  c.user_id) ON c.post_id = p.id WHERE p.id = $1 ORDER BY c.written
→ read Post where(id)[title] with(commentPost[body] sort(written) with(commentUser[name]))

SELECT title FROM posts WHERE published AND status = 'live' AND deleted_at IS NULL AND title <>
  'secret' AND written >= now() - interval $1
→ read Post where(deleted_at op=exists value=False, published value=True, status value=live, title
  op=ne, written op=range)[title]

SELECT title FROM posts WHERE NOT published AND status IN ('live', 'secret') AND deleted_at IS NOT
  NULL
→ read Post where(deleted_at op=exists, published value=False, status op=in)[title]

SELECT `title` FROM `posts` WHERE `published` = 1 AND `id` IN (...)
→ read Post where(id op=in, published value=True)[title]

SELECT name FROM users WHERE lower(email) = lower($1) OR name LIKE 'secret%'
→ read User where(any(email, name op=prefix))[name]

SELECT title FROM posts WHERE id = ANY($1::int[])
→ read Post where(id op=in)[title]

SELECT title FROM posts WHERE id IN (SELECT post_id FROM comments WHERE user_id = $1)
→ read Post where(commentPost where(commentUser))[title]

SELECT title FROM posts p WHERE EXISTS (SELECT 1 FROM comments c WHERE c.post_id = p.id AND
  c.score > 3)
→ read Post where(commentPost where(score op=range))[title]

SELECT EXISTS (SELECT * FROM posts WHERE author_id = $1)
→ read Post where(postAuthor) limit=1[id]

SELECT 1 AS one FROM users WHERE email = $1 LIMIT 1
→ read User where(email)[id]

SELECT title, (SELECT count(*) FROM comments c WHERE c.post_id = p.id) AS n FROM posts p ORDER BY
  n DESC LIMIT 5
→ read Post sort(commentPost descending) limit=5[title] with(commentPost count)

SELECT p.id, p.title, count(c.id), avg(c.score) FROM posts p LEFT JOIN comments c ON c.post_id =
  p.id GROUP BY p.id
→ read Post[title] with(commentPost totals(avg score, count))

SELECT t.label, count(*) FROM tags t JOIN post_tags pt ON pt.tag_id = t.id GROUP BY t.id ORDER BY
  2 DESC LIMIT 10
→ read Tag sort(postTags descending) limit=10[label] with(postTags count)

SELECT p.title, n.total FROM posts p LEFT JOIN (SELECT post_id, count(*) total FROM comments GROUP
  BY post_id) n ON n.post_id = p.id WHERE p.author_id = $1
→ read Post where(postAuthor)[title] with(commentPost count)

SELECT p.title, c.* FROM posts p LEFT JOIN LATERAL (SELECT body FROM comments WHERE post_id = p.id
  ORDER BY written DESC LIMIT 3) c ON true WHERE p.id = $1
→ read Post where(id)[title] with(commentPost[body] sort(written descending) limit=3)

SELECT x.title, c.body FROM (SELECT * FROM posts ORDER BY written DESC LIMIT 20) x LEFT JOIN
  comments c ON c.post_id = x.id
→ read Post sort(written descending) limit=20[title] with(commentPost[body])

WITH mine AS (SELECT id, title, editor_id FROM posts WHERE author_id = $1) SELECT title, name FROM
  mine JOIN users ON users.id = mine.editor_id
→ read Post where(postAuthor)[title] with(postEditor[name])

SELECT title FROM posts WHERE (written, id) < ($1, $2) ORDER BY written DESC, id DESC LIMIT 20
→ read Post sort(written descending) limit=20 paged[title]

SELECT title FROM posts WHERE written < $1 OR (written = $1 AND id < $2) ORDER BY written DESC, id
  DESC LIMIT 20
→ read Post sort(written descending) limit=20 paged[title]

SELECT count(*) FROM comments WHERE post_id = $1
→ aggregate Comment where(commentPost) totals(count)

SELECT count(*) FROM post_tags WHERE tag_id = $1
→ aggregate Post where(postTags) totals(count)

SELECT count(*) FROM (SELECT id FROM posts WHERE author_id = $1) x
→ aggregate Post where(postAuthor) totals(count)

SELECT user_id, sum(score) s FROM comments GROUP BY user_id ORDER BY s DESC LIMIT 10
→ aggregate Comment sort(sum_of_score descending) limit=10 group_by(commentUser) totals(sum score)

SELECT date_trunc('month', written), count(*) FROM posts GROUP BY 1
→ aggregate Post group_by(written unit=month) totals(count)

SELECT u.name, p.title FROM comments c JOIN users u ON u.id = c.user_id JOIN posts p ON p.id =
  c.post_id WHERE c.score > 9 LIMIT 5
→ read Comment where(score op=range) limit=5[id] with(commentPost[title], commentUser[name])

SELECT DISTINCT city FROM users
→ aggregate User group_by(city)

SELECT TOP 5 [title] FROM [dbo].[posts] WHERE [author_id] = @p0
→ read Post where(postAuthor) limit=5[title]

SELECT title FROM posts WHERE author_id = $1 AND length(body) > 100
→ read Post where(postAuthor)[title]

SELECT `title` FROM `posts` WHERE MATCH ( `body` ) AGAINST (?) LIMIT 10
→ read Post where(body op=text) limit=10[title]

INSERT INTO comments (post_id, user_id, body) VALUES ($1, $2, 'secret') RETURNING id
→ insert Comment

INSERT INTO post_tags VALUES (1, 2), (1, 3) ON CONFLICT DO NOTHING
→ link postTags

INSERT INTO tags (id, label) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET label = excluded.label
→ upsert Tag where(id)[label]

INSERT INTO `users` ( `name` , `email` ) VALUES (...) ON DUPLICATE KEY UPDATE `name` = VALUES (
  `name` )
→ update User where(email)[name]

REPLACE INTO `tags` ( `id` , `label` ) VALUES (...)
→ upsert Tag where(id)[label]

UPDATE posts SET views = COALESCE(views, 0) + 1, title = $1 WHERE posts.id = $2
→ update Post[title] increments(views)

UPDATE posts SET editor_id = $1 WHERE id = $2
→ link postEditor

UPDATE comments c SET score = 0 FROM users u WHERE u.id = c.user_id AND u.email = $1
→ update Comment where(commentUser where(email))[score]

DELETE FROM post_tags WHERE post_id = $1 AND tag_id = $2
→ unlink postTags

DELETE FROM comments WHERE written < $1
→ delete Comment where(written op=range)

DELETE c FROM `comments` c JOIN `posts` p ON p.id = c.post_id WHERE p.status = 'draft'
→ delete Comment where(commentPost where(status value=draft))

DELETE FROM comments USING posts WHERE posts.id = post_id AND status = 'draft'
→ delete Comment where(commentPost where(status value=draft))
"""
CASES = [[" ".join(part.split()) for part in case.split("→")] for case in TEXT.split("\n\n")]


@pytest.mark.parametrize(("statement", "expected"), CASES)
def test_a_statement_becomes_its_operation_and_keeps_no_value(statement, expected):
    result = pasted(statement)
    assert list(rates(result)) == [expected]
    assert "secret" not in repr(result)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("SELECT * FROM posts p JOIN tags t ON t.label = p.title", "other than a relationship"),
        ("SELECT id FROM posts UNION SELECT id FROM comments", "several queries"),
        ("SELECT * FROM invoices WHERE note = 'secret'", "no table “invoices”"),
        ("DELETE FROM posts", "every row"),
        ("DELETE FROM posts WHERE status = 'draft' AND length(body) < 9", "how it picks"),
        ("SELECT * FROM posts WHERE body LIKE '%secret%'", "how it picks"),
        ("SELECT FROM WHERE 'secret", "could not be read"),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t", "recursive"),
        ("SELECT 1 FROM posts WHERE " + "(" * 3000 + "id = 1" + ")" * 3000, "could not be read"),
    ],
    ids=lambda value: value[:30],
)
def test_what_no_operation_can_say_is_refused_with_the_reason(statement, reason):
    with pytest.raises(InputError, match=reason) as raised:
        pasted(statement)
    assert "secret" not in str(raised.value)


def test_what_an_operation_leaves_out_is_said_and_never_logged():
    records, root = [], logging.getLogger()
    root.addHandler(handler := logging.Handler())
    handler.emit = records.append
    try:
        result = pasted("SELECT 1 FROM `posts` WHERE `id` = 1 AND `body` ->> '$.[secret' = 2")
    finally:
        root.removeHandler(handler)
    assert result.found[0].remarks == ("It leaves out the condition on Post.body.",)
    assert records == []


@pytest.mark.parametrize(
    "text",
    [
        "shop=# SELECT title FROM posts\nshop-# WHERE id = 1;",
        "mysql> SELECT title FROM posts\n    -> WHERE id = 1;",
        "```sql\n-- It's the page\nBEGIN;\nSELECT title FROM posts WHERE id = 1;\nCOMMIT;\n```",
    ],
)
def test_what_surrounds_a_copied_query_is_passed_over(text):
    assert sql.is_query(text)
    assert list(rates(pasted(text))) == ["read Post where(id)[title]"]


def test_tables_and_columns_are_found_after_renames():
    design = with_ids(forum())
    post = next(entity for entity in design.entities if entity.name == "Post")
    title = next(field for field in post.fields if field.name == "title")
    design = edits.update(edits.update(design, title.id, name="body2"), post.id, name="Story")
    found = pasted("SELECT title FROM posts WHERE author_id = 1", design)
    assert list(rates(found)) == ["read Story where(postAuthor)[body2]"]


def test_sql_can_be_pasted_into_a_design_that_was_drawn_by_hand():
    design = load_design(ROOT / "designer/examples/blog.design.json").replace(operations=())
    statement = """SELECT p.title, t.name FROM posts p JOIN post_tags pt ON pt.post_id = p.id
        JOIN tags t ON t.id = pt.tag_id WHERE p.id = 3"""
    [found] = pasted(statement, design).found
    [tags] = found.operation.with_
    link = next(one for one in design.relationships if one.name == tags.relationship)
    assert (found.operation.fields, {link.parent, link.child}) == (("title",), {"Post", "Tag"})


def test_keys_of_several_columns_and_a_table_that_has_moved_into_its_owners():
    design = imported(
        {
            "shop.sql": """CREATE TABLE address (address_id int PRIMARY KEY, street text, zip text);
            CREATE TABLE shop (id int PRIMARY KEY, address_id int REFERENCES address);
            CREATE TABLE orders (region int, number int, placed date, address_id int
                REFERENCES address, PRIMARY KEY (region, number));
            CREATE TABLE lines (id int PRIMARY KEY, region int, number int, units int, price int,
                FOREIGN KEY (region, number) REFERENCES orders);"""
        }
    ).design
    statement = """SELECT placed, units, zip FROM orders JOIN lines USING (region, number)
        NATURAL JOIN address WHERE orders.region = 1 AND orders.number = 2"""
    for one in (design, moved_into_owners(design, "Address")):
        assert list(rates(pasted(statement, one))) == [
            "read Order where(id)[placed] with(lineOrder[units], orderAddress[zip])"
        ]


def test_a_garbled_statement_gives_an_operation_or_a_message():
    chance = random.Random(1)
    pieces = [re.findall(r"'[^']*'|[\w$.`]+|\S", statement) for statement, _ in CASES]
    understood = 0
    for _ in range(ROUNDS):
        tokens, at = list(chance.choice(pieces)), chance.random()
        other = chance.choice(pieces)
        start, place = chance.randrange(len(other)), int(at * len(tokens))
        tokens[place : place + chance.randrange(3)] = other[start : start + chance.randrange(4)]
        try:
            result = pasted(" ".join(tokens))
        except InputError:
            continue
        understood += 1
        assert "secret" not in str(to_data(result.design))
    assert understood > ROUNDS / 20
