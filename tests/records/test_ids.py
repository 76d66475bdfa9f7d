from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from bson import Binary, Int64, ObjectId

from designer.design.fields import Field
from designer.records.ids import derived_id

OBJECT_ID = Field(type="objectId")


def test_a_pipeline_works_out_the_same_ids(mongo_database):
    key = UUID(int=7)
    moment = datetime(1969, 1, 2, 3, 4, 5, 6000, UTC)
    same = [-3, Int64(2**62), "é\0x", "", None, True, b"\xff", ObjectId(b"abcdefghijkl"), moment]
    cases = [([one, 0], [one, 0]) for one in same] + [
        ([key, 1], [Binary.from_uuid(key), 1]),
        ([{"shop": 7, "sku": "x"}, 2], [7, "x", 2]),
        ([Decimal("1.50"), 2.5, 3.0], ["1.50", "2.5", "3"]),
    ]
    mongo_database.parts.insert_many(
        {"_id": n, "parts": stored} for n, (_, stored) in enumerate(cases)
    )
    first = {"$toHashedIndexKey": "$parts"}
    hashes = {"first": first, "second": {"$toHashedIndexKey": first}}
    found = mongo_database.parts.aggregate([{"$sort": {"_id": 1}}, {"$project": hashes}])
    assert [f"{one['first'] % 2**64:016x}{one['second'] % 2**32:08x}" for one in found] == [
        str(derived_id(OBJECT_ID, parts)) for parts, _ in cases
    ]
