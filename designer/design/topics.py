"""What a field is about, going by its name and format: a city, a price, a birthday."""

import re
from functools import lru_cache
from typing import NamedTuple

import inflection

from designer.design.fields import Field
from designer.text import words

_HEX = "[0-9a-f]"


class TextTopic(NamedTuple):
    """`length` is the typical number of bytes. A `pattern` is how such a code is spelt."""

    name: str
    length: float
    called: str = ""
    pattern: str | None = None


class NumberTopic(NamedTuple):
    low: float
    high: float
    places: int
    called: str = ""


_UUID = f"{_HEX}{{8}}-{_HEX}{{4}}-4{_HEX}{{3}}-[89ab]{_HEX}{{3}}-{_HEX}{{12}}"
_DAY = "20[12][0-5]-0[1-9]-[12][0-8]"
_CLOCK = "[01][0-9]:[0-5][0-9]:[0-5][0-9]Z"
_TEXT_TOPICS = (
    TextTopic("person", 13, "fullname author customer owner contact recipient sender assignee "
              "displayname manager artist director createdby updatedby"),
    TextTopic("first name", 6, "firstname givenname forename middlename first fname"),
    TextTopic("last name", 6.5, "lastname surname familyname last lname"),
    TextTopic("username", 11, "username login handle nickname screenname user alias"),
    TextTopic("email", 25, "email mail emailaddress"),
    TextTopic("uri", 38, "url uri link website homepage href site"),
    TextTopic("image", 46, "image img photo avatar picture thumbnail logo icon imageurl photourl "
              "avatarurl"),
    TextTopic("hostname", 19, "hostname host domain server"),
    TextTopic("file", 17, "filename file path attachment"),
    TextTopic("street", 19, "street address addressline line streetaddress"),
    TextTopic("city", 7.5, "city town location"),
    TextTopic("region", 9, "state region province county district"),
    TextTopic("country", 8.5, "country nationality"),
    TextTopic("country code", 2, "countrycode"),
    TextTopic("postcode", 5.5, "zip zipcode postcode postalcode"),
    TextTopic("currency", 3, "currency currencycode"),
    TextTopic("language", 2, "language lang locale languagecode"),
    TextTopic("time zone", 14.5, "timezone tz"),
    TextTopic("company", 15, "company organization organisation employer brand publisher vendor "
              "supplier manufacturer"),
    TextTopic("job", 17, "job jobtitle occupation profession position"),
    TextTopic("category", 12, "category department genre section topic"),
    TextTopic("tag", 9, "tag label keyword skill interest"),
    TextTopic("colour", 6, "color colour"),
    TextTopic("status", 7.3, "status stage"),
    TextTopic("kind", 7, "type kind class tier level plan method"),
    TextTopic("role", 6, "role permission"),
    TextTopic("size", 1.3, "size"),
    TextTopic("gender", 6.5, "gender sex"),
    TextTopic("unit", 2, "unit uom"),
    TextTopic("media type", 12, "mimetype contenttype mediatype"),
    TextTopic("slug", 20, "slug permalink"),
    TextTopic("name", 13, "name"),
    TextTopic("title", 30, "title subject headline heading caption"),
    TextTopic("remark", 80, "description summary note comment message text bio remark reason "
              "review excerpt detail about abstract"),
    TextTopic("article", 300, "body content"),
    TextTopic("phone", 15, "phone mobile fax tel telephone phonenumber cell",
              r"\+1-[2-9][0-9]{2}-555-[0-9]{4}"),
    TextTopic("code", 9, "sku code ref reference number no serial coupon",
              "[A-Z]{3}-[1-9][0-9]{4}"),
    TextTopic("key", 12, "id key", f"[a-f]{_HEX}{{11}}"),
    TextTopic("isbn", 13, "isbn ean barcode gtin upc", "978[0-9]{10}"),
    TextTopic("token", 32, "token hash password secret checksum salt digest apikey",
              f"{_HEX}{{32}}"),
    TextTopic("version", 5, "version", r"[1-4]\.[0-9]\.[0-9]"),
    TextTopic("uuid", 36, "uuid guid rowguid", _UUID),
    TextTopic("ipv4", 12, "ip ipaddress", r"10\.[1-9][0-9]\.1[0-9]{2}\.[1-9][0-9]"),
    TextTopic("ipv6", 19, "", f"2001:db8::[1-9]{_HEX}{{3}}:[1-9]{_HEX}{{3}}"),
    TextTopic("date", 10, "date day birthday dob", _DAY),
    TextTopic("time", 9, "time", _CLOCK),
    TextTopic("date-time", 20, "at timestamp datetime", f"{_DAY}T{_CLOCK}"),
    TextTopic("duration", 7, "", "PT[1-9]H[1-5][0-9]M"),
    TextTopic("json-pointer", 8, "", "/items/[0-9]"),
    TextTopic("relative-json-pointer", 9, "", "[0-3]/items/[0-9]"),
)  # fmt: skip
TEXT_TOPICS = {topic.name: topic for topic in _TEXT_TOPICS}
PLAIN_TEXT = TextTopic("words", 20)

FORMAT_TOPICS = {
    **{name: name for name in ("email", "uri", "hostname", "uuid", "ipv4", "ipv6", "date", "time")},
    **{name: name for name in ("date-time", "duration", "json-pointer", "relative-json-pointer")},
    **dict.fromkeys(("url", "iri", "uri-reference", "iri-reference", "uri-template"), "uri"),
    "idn-email": "email",
    "idn-hostname": "hostname",
    "regex": "tag",
}

_NUMBER_TOPICS = (
    NumberTopic(2, 250, 2, "price cost fee amount unitprice charge"),
    NumberTopic(15, 900, 2, "total subtotal balance revenue budget"),
    NumberTopic(1, 30, 2, "tax discount shipping tip freight"),
    NumberTopic(30_000, 99_000, 0, "salary income"),
    NumberTopic(1, 8, 0, "quantity qty position rank priority level version seat floor"),
    NumberTopic(1, 5, 1, "rating star satisfaction"),
    NumberTopic(10_000, 99_999, 0, "zip zipcode postcode postalcode"),
    NumberTopic(202_555_000, 989_555_999, 0, "phone mobile"),
    NumberTopic(18, 80, 0, "age"),
    NumberTopic(1990, 2025, 0, "year"),
    NumberTopic(1, 12, 0, "month"),
    NumberTopic(1, 28, 0, "day"),
    NumberTopic(0, 23, 0, "hour"),
    NumberTopic(0, 100, 1, "percent percentage pct score progress humidity battery"),
    NumberTopic(0, 1, 3, "ratio rate probability confidence"),
    NumberTopic(-60, 70, 5, "lat latitude"),
    NumberTopic(-170, 170, 5, "lon lng longitude"),
    NumberTopic(-5, 35, 1, "temperature temp"),
    NumberTopic(1, 90, 1, "weight height width length depth duration minute distance"),
    NumberTopic(0, 250, 0, "count stock vote like fav view follower point"),
)
PLAIN_NUMBER = NumberTopic(1, 999, 2)

# Dates of one record follow each other in this order.
_DATE_STAGES = (
    "created creation registered joined placed ordered order opened added hired hire signup",
    "start started begin from checkin published posted paid sent issued approved confirmed",
    "shipped ship processed",
    "end ended to until checkout delivered delivery completed finished closed resolved due return "
    "returned",
    "updated update modified edited changed last seen",
    "deleted archived cancelled canceled",
    "expires expiry expiration expire",
)
_STAGE_BY_WORD = {word: rank for rank, text in enumerate(_DATE_STAGES) for word in text.split()}
_TEXT_BY_WORD = {word: topic for topic in _TEXT_TOPICS for word in topic.called.split()}
_NUMBER_BY_WORD = {word: topic for topic in _NUMBER_TOPICS for word in topic.called.split()}


def _plain_words(name: str) -> list[str]:
    """ "BILLING_City2" → ["billing", "city"]."""
    return words(re.sub(r"\d", " ", name))


@lru_cache(maxsize=20_000)
def clues(name: str) -> tuple[str, ...]:
    """What to look a name up by, the most telling first: "homePhones" → homephone, phone, home."""
    parts = _plain_words(name)
    found = []
    for end in range(len(parts), 0, -1):
        last = parts[end - 1]
        forms = (last, inflection.singularize(last)) if last.endswith("s") else (last,)
        found += ["".join(parts[max(0, end - 2) : end - 1]) + form for form in forms]
        found += forms
    return tuple(dict.fromkeys(found))


def text_topic(field: Field) -> TextTopic:
    named = _topic_called(field.name)
    if field.format in FORMAT_TOPICS:
        topic = TEXT_TOPICS[FORMAT_TOPICS[field.format]]
        return named if (topic.name, named.name) == ("uri", "image") else topic
    if named.name == "country" and min(field.max_length or 9, field.avg_size or 9) <= 3:
        return TEXT_TOPICS["country code"]
    return named


@lru_cache(maxsize=20_000)
def _topic_called(name: str) -> TextTopic:
    topics = [_TEXT_BY_WORD[clue] for clue in clues(name) if clue in _TEXT_BY_WORD]
    if len(topics) > 1 and topics[0].name == "name" and topics[1].name in _NAMED_THINGS:
        return topics[1]
    return topics[0] if topics else PLAIN_TEXT


# "cityName" is a city, but "typeName" is just a name.
_NAMED_THINGS = {"person", "city", "region", "country", "company", "street", "category", "tag"}


def number_topic(field: Field) -> NumberTopic:
    known = (_NUMBER_BY_WORD[clue] for clue in clues(field.name) if clue in _NUMBER_BY_WORD)
    return next(known, PLAIN_NUMBER)


def date_stage(field: Field) -> int | None:
    """Where the date comes among those of its record; None for a date of birth."""
    parts = _plain_words(field.name)
    if any(word.startswith(("birth", "born", "dob")) for word in parts):
        return None
    return max((_STAGE_BY_WORD.get(word, 0) for word in parts), default=0)
