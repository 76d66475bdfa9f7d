"""Prisma schemas, for MongoDB and for SQL."""

import pytest

from designer.errors import InputError
from tests.importers.models.test_mongoose import ends, storage
from tests.importers.support import entities, fields, imported, links, notes
from tests.importers.test_files import uploaded

SOURCE = 'datasource db {\n provider = "%s"\n url = env("URL")\n}\n'
TABLES = """
enum Role {
  USER
  ADMIN @map("admin")
}
/// Who signs in.
model Member {
  id      String   @id @default(uuid()) @db.Uuid
  mail    String   @unique @map("e_mail") @db.VarChar(80) // "not a description"
  role    Role     @default(ADMIN)
  card    Card?
  posts   Post[]
  @@map("users")
}
model Card {
  id       Int    @id
  holderId String @unique @map("holder_id") @db.Uuid
  holder   Member @relation(fields: [holderId], references: [id], onDelete: Cascade)
}
model Post {
  id       BigInt   @id
  slug     String
  shown    Boolean  @default(false)
  at       DateTime @default(now())
  authorId String?  @db.Uuid
  author   Member?  @relation(
    fields: [authorId], references: [id])
  tags     Tag[]
  @@unique([authorId, slug])
  @@index([at(sort: Desc)])
}
model Tag { name String @id
  posts Post[] }
"""
DOCUMENTS = """
type Address {
  town String @map("t")
}
type Line {
  sku String
}
model Shop {
  id     String   @id @default(auto()) @map("_id") @db.ObjectId
  seat   Address
  post   Address?
  lines  Line[]
  tagIds String[] @db.ObjectId
  tags   Tag[]    @relation(fields: [tagIds], references: [id])
  sales  Sale[]
  @@index([seat.town])
  @@map("shops")
}
model Tag {
  id      String   @id @map("_id") @db.ObjectId
  shopIds String[] @db.ObjectId
  shops   Shop[]   @relation(fields: [shopIds], references: [id])
}
model Sale {
  id     Int    @id @map("_id")
  shopId String @map("shop") @db.ObjectId
  shop   Shop   @relation(fields: [shopId], references: [id])
}
"""


def test_a_schema_for_sql_gives_what_its_tables_would():
    result = imported(SOURCE % "postgresql" + TABLES)
    member, post = entities(result)["Member"], entities(result)["Post"]
    assert (member.source_table, member.key, member.description) == (
        ("users",), ("id",), "Who signs in.",
    )  # fmt: skip
    made = {
        n: {k: v for k, v in f.items() if k != "source_column"} for n, f in fields(member).items()
    }
    assert made == {
        "id": {"type": "uuid", "required": True},
        "e_mail": {"type": "string", "required": True, "unique": True, "max_length": 80},
        "role": {"type": "string", "required": True, "default": "admin", "enum": ["USER", "admin"]},
    }
    assert fields(post)["shown"]["default"] is False
    assert {
        name: (link.kind, link.on_delete, link.parents.field, link.source_keys[0].table)
        for name, link in links(result).items()
    } == {
        "cardHolder": ("one-to-one", "cascade", "holder_id", ("Card",)),
        "postAuthor": ("one-to-many", "set_null", "authorId", ("Post",)),
        "postToTag": ("many-to-many", None, None, ("_PostToTag",)),
    }
    assert post.unique == (("postAuthor", "slug"),)
    assert ("-at",) in [index.fields for index in post.source_indexes]
    assert notes(result, "skipped") == [(28, "Post.at: now()")]


def test_a_schema_for_mongodb_knows_how_it_is_stored():
    result = imported(SOURCE % "mongodb" + DOCUMENTS)
    assert ends(result) == {
        ("Shop", "lines", "Line", None): ("one-to-many", "embed"),
        ("Shop", "tagIds", "Tag", "shopIds"): ("many-to-many", "two_way"),
        ("Shop", None, "Sale", "shop"): ("one-to-many", "parent_ref"),
    }
    assert fields(entities(result)["Shop"]) == {
        "_id": {"type": "objectId", "required": True},
        "seat": {"type": "object", "required": True, "shape": "Address"},
        "post": {"type": "object", "nullable": True, "shape": "Address"},
    }
    assert storage(result, "Shop") == {"collection": "shops", "indexes": [{"fields": ["seat.t"]}]}
    assert storage(result, "Sale") == {"collection": "Sale"}
    assert result.report.topics() == []


def test_a_schema_in_several_files():
    first, second = DOCUMENTS.split("model Tag")
    files = {
        "a.prisma": first,
        "schema.prisma": SOURCE % "mongodb",
        "b/c.prisma": "model Tag" + second,
    }
    assert uploaded(files).design == imported(SOURCE % "mongodb" + DOCUMENTS, name="app").design
    assert "“Tag” is not defined" in notes(imported({"a.prisma": first}), "skipped")[0][1]


def test_a_dump_of_its_database_gives_the_figures():
    dump = """create table users (id uuid primary key, e_mail text not null, role text not null);
        create table "Post" (id bigint primary key, "authorId" uuid references users);
        create table "Tag" (name text primary key);
        create table "_PostToTag" ("A" bigint references "Post", "B" text references "Tag");
        insert into users values ('a', 'x@y.z', 'USER'); insert into "Tag" values ('t');
        insert into "Post" values (1, 'a'), (2, 'a'); insert into "_PostToTag" values (1, 't');"""
    result = imported({"dump.sql": dump, "schema.prisma": SOURCE % "postgresql" + TABLES})
    counts = {name: entity.count for name, entity in entities(result).items()}
    assert counts == {"Member": 1, "Card": None, "Post": 2, "Tag": 1}
    averages = {name: link.children.avg for name, link in links(result).items()}
    assert averages == {"cardHolder": None, "postAuthor": 2, "postToTag": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model A {\n id Int @id\n", "line 2: the file ends too early"),
        ("model A {\n id Int @id\n b Int @default(1 2)\n}", "line 3: “b Int .*” is not valid"),
        ("model A {\n id Int @default(" + "[" * 5000, "line 2"),
    ],
    ids=range(3),
)
def test_a_damaged_schema_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)
