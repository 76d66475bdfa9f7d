"""The words that samples are made of. People, streets, firms and jobs come from Mimesis."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from designer.design.topics import clues
from designer.samples.domain import Theme

Maker = Callable[[Random, int], str]


class Locality(NamedTuple):
    city: str
    region: str
    country: str
    country_code: str
    postcode: str
    currency: str
    language: str
    time_zone: str
    longitude: float
    latitude: float


_PLACES = [
    Locality(*texts, float(longitude), float(latitude))  # type: ignore[call-arg, arg-type]
    for *texts, longitude, latitude in (
        line.split(",")
        for line in """\
Seattle,Washington,United States,US,98101,USD,en,America/Los_Angeles,-122.33,47.61
Chicago,Illinois,United States,US,60601,USD,en,America/Chicago,-87.63,41.88
Boston,Massachusetts,United States,US,02108,USD,en,America/New_York,-71.06,42.36
Denver,Colorado,United States,US,80202,USD,en,America/Denver,-104.99,39.74
Austin,Texas,United States,US,78701,USD,en,America/Chicago,-97.74,30.27
San Diego,California,United States,US,92101,USD,en,America/Los_Angeles,-117.16,32.72
Toronto,Ontario,Canada,CA,M5H 2N2,CAD,en,America/Toronto,-79.38,43.65
Montreal,Quebec,Canada,CA,H2Y 1C6,CAD,fr,America/Toronto,-73.57,45.50
London,England,United Kingdom,GB,EC1A 1BB,GBP,en,Europe/London,-0.13,51.51
Edinburgh,Scotland,United Kingdom,GB,EH1 1YZ,GBP,en,Europe/London,-3.19,55.95
Dublin,Leinster,Ireland,IE,D02 AF30,EUR,en,Europe/Dublin,-6.26,53.35
Marseille,Provence,France,FR,13001,EUR,fr,Europe/Paris,5.37,43.30
Munich,Bavaria,Germany,DE,80331,EUR,de,Europe/Berlin,11.58,48.14
Frankfurt,Hesse,Germany,DE,60311,EUR,de,Europe/Berlin,8.68,50.11
Amsterdam,North Holland,Netherlands,NL,1012 JS,EUR,nl,Europe/Amsterdam,4.90,52.37
Barcelona,Catalonia,Spain,ES,08002,EUR,es,Europe/Madrid,2.17,41.39
Milan,Lombardy,Italy,IT,20121,EUR,it,Europe/Rome,9.19,45.46
Lisbon,Lisbon,Portugal,PT,1100-148,EUR,pt,Europe/Lisbon,-9.14,38.72
Stockholm,Stockholm,Sweden,SE,111 29,SEK,sv,Europe/Stockholm,18.07,59.33
Warsaw,Masovia,Poland,PL,00-001,PLN,pl,Europe/Warsaw,21.01,52.23
Nairobi,Nairobi,Kenya,KE,00100,KES,sw,Africa/Nairobi,36.82,-1.29
Cape Town,Western Cape,South Africa,ZA,8001,ZAR,en,Africa/Johannesburg,18.42,-33.92
Mumbai,Maharashtra,India,IN,400001,INR,hi,Asia/Kolkata,72.88,19.08
Yokohama,Kanagawa,Japan,JP,231-0005,JPY,ja,Asia/Tokyo,139.64,35.44
Melbourne,Victoria,Australia,AU,3000,AUD,en,Australia/Melbourne,144.96,-37.81
Auckland,Auckland,New Zealand,NZ,1010,NZD,en,Pacific/Auckland,174.76,-36.85
Salvador,Bahia,Brazil,BR,40020-000,BRL,pt,America/Bahia,-38.50,-12.97
Guadalajara,Jalisco,Mexico,MX,44100,MXN,es,America/Mexico_City,-103.35,20.67""".splitlines()
    )
]

_LISTS = {
    "quality": "quiet bright simple modern careful early compact sturdy friendly local fresh "
    "classic daily open small better hidden steady gentle smart",
    "thing": "garden kitchen journey market river project workshop library harbour season recipe "
    "studio village morning bridge festival meadow station island notebook",
    "verb": "improves shapes explains follows changes supports welcomes inspires needs reveals",
    "joint": "near after beside before for with behind beyond",
    "material": "Oak Steel Linen Wool Glass Cotton Bamboo Copper Leather Ceramic Canvas Walnut",
    "product": "Lamp Chair Kettle Jacket Backpack Blanket Bottle Teapot Scarf Basket Planter Tray "
    "Bookcase Apron Helmet Cushion",
    "category": "Garden_Tools Kitchenware Electronics Home_Office Sportswear Board_Games "
    "Stationery Outdoor_Gear Pet_Supplies Photography Accessories Health_and_Care Travel_Books "
    "Furniture Musical_Gear Arts_and_Crafts Baby_Clothing Car_Accessories Lighting Fresh_Produce",
    "tag": "travel cooking databases design photography gardening open-source tutorial music "
    "science history fitness security productivity hiking finance education startups cycling "
    "architecture wildlife baking astronomy languages interviews",
    "colour": "black white silver crimson orange yellow green turquoise indigo purple brown",
    "status": "active pending completed archived draft approved",
    "kind": "standard premium basic personal business trial",
    "role": "admin editor member viewer owner reviewer",
    "size": "S M L XL XS M L",
    "honorific": "Ms. Mr. Dr. Mrs. Mx.",
    "gender": "female male non-binary",
    "unit": "kg cm ml pcs m g mm",
    "media type": "image/png image/jpeg text/plain application/pdf application/json video/mp4",
    "extension": "pdf png txt csv jpg",
    "domain": "example.com example.org example.net",
}
WORDS = {name: [w.replace("_", " ") for w in text.split()] for name, text in _LISTS.items()}


def place(anchor: int) -> Locality:
    return _PLACES[anchor // 7 % len(_PLACES)]


@cache
def _borrowed(kind: str) -> list[str]:
    # Imported late: it takes as long as many thousand samples, and not every design needs it.
    from mimesis import Address, Finance, Person

    maker: Callable[[], str]
    if kind == "street":
        maker = Address(seed=1).street_name
    elif kind == "company":
        maker = Finance(seed=1).company
    else:
        maker = getattr(Person(seed=1), kind)
    made = dict.fromkeys(maker() for _ in range(600))
    return [text for text in made if text.isascii() and text.replace(" ", "").isalpha()]


def pick(random: Random, words: Sequence[str]) -> str:
    return words[int(random.random() * len(words))]


def _from(*lists: str, joint: str = " ") -> Maker:
    chosen = [WORDS[name] for name in lists]
    return lambda random, _: joint.join([pick(random, words) for words in chosen])


def _first_name(random: Random, anchor: int) -> str:
    names = _borrowed("first_name")
    return names[anchor % len(names)]


def _last_name(random: Random, anchor: int) -> str:
    names = _borrowed("last_name")
    return names[anchor // 1024 % len(names)]


def _handle(random: Random, anchor: int, joint: str) -> str:
    name = _first_name(random, anchor) + joint + _last_name(random, anchor)
    return name.lower().replace(" ", "")


def _of_place(part: str) -> Maker:
    return lambda _, anchor: getattr(place(anchor), part)


def ways_to_name(random: Random, anchor: int) -> list[str]:
    """One person's name, at several lengths."""
    first, last = _first_name(random, anchor), _last_name(random, anchor)
    middle = _first_name(random, anchor // 3)
    forms = ((first, last), (first, f"{middle[0]}.", last), (first, middle, last), (first,))
    return [*map(" ".join, forms), f"{first[0]}. {last}"]


_slug = _from("quality", "thing", joint="-")
_domain = _from("domain")
_phrase = _from("quality", "thing")

MAKERS: dict[str, Maker] = {
    **{name: _from(name) for name in _LISTS},
    **{part.replace("_", " "): _of_place(part) for part in Locality._fields[:8]},
    "first name": _first_name,
    "last name": _last_name,
    "person": lambda r, a: f"{_first_name(r, a)} {_last_name(r, a)}",
    "username": lambda r, a: _handle(r, a, ""),
    "email": lambda r, a: f"{_handle(r, a, '.')}@{_domain(r, a)}",
    "uri": lambda r, a: f"https://www.{_domain(r, a)}/{_slug(r, a)}",
    "image": lambda r, a: f"https://cdn.{_domain(r, a)}/img/{_slug(r, a)}.jpg",
    "hostname": lambda r, a: f"{pick(r, WORDS['thing'])}.{_domain(r, a)}",
    "file": lambda r, a: f"{_slug(r, a)}.{pick(r, WORDS['extension'])}",
    "slug": _from("quality", "thing", "thing", joint="-"),
    "street": lambda r, _: f"{r.randrange(1, 999)} {pick(r, _borrowed('street'))} Street",
    "company": lambda r, _: pick(r, _borrowed("company")),
    "job": lambda r, _: pick(r, _borrowed("occupation")),
    "product": _from("material", "product"),
    "name": lambda r, a: _phrase(r, a).title(),
}
THEMES: dict[str, Theme] = {
    **dict.fromkeys(("first name", "last name", "person", "username", "email"), "person"),
    **{part.replace("_", " "): "place" for part in Locality._fields},
}

# What the `name` of an entity is, by a word of the entity's name.
_NAME_TOPICS = {
    word: topic
    for topic, words in {
        "person": "user customer person people author employee member contact student teacher "
        "patient doctor actor artist client driver player staff owner guest profile account card "
        "passenger manager reviewer instructor subscriber buyer seller friend",
        "product": "product item article good part variant line detail",
        "company": "company supplier vendor publisher brand organization organisation tenant "
        "manufacturer shipper carrier store shop",
        "category": "category department genre section",
        "tag": "tag label topic skill",
        "city": "city town",
        "country": "country",
        "region": "region state province",
        "role": "role",
        "colour": "color colour",
        "file": "file attachment",
    }.items()
    for word in words.split()
}


def name_topic(*owners: str) -> str:
    """ "Customer" → "person"; "ProductCategory" → "category"."""
    found = (_NAME_TOPICS[c] for owner in owners for c in clues(owner) if c in _NAME_TOPICS)
    return next(found, "name")
