"""Reads JSON as mongosh prints it and people type it, into Extended JSON.

{ _id: ObjectId('65…'), n: Long('7'), } → {"_id": {"$oid": "65…"}, "n": {"$numberLong": "7"}}
"""

import re
from base64 import b64encode
from contextlib import suppress
from typing import Any

from designer import limits

COMMENT = r"//[^\n]*+|/\*[\s\S]*?\*/"
_TOKEN = re.compile(
    rf"(?:\s++|{COMMENT})*+(?:"
    r"""(?P<string>'(?:[^'\\\n]++|\\[\s\S])*+'|"(?:[^"\\\n]++|\\[\s\S])*+"|`(?:[^`\\]++|\\[\s\S])*+`)"""
    r"(?:\.\.\. \d+ more characters?)?"
    r"|(?P<number>[-+]?(?:Infinity|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?![\w$]))"
    r"|(?P<elided>\.\.\. \d+ more items?|\[(?:Object|Array|ObjectId)\])"
    r"|(?P<word>(?:new\s+)?[\w$][\w$.]*+)"
    r"|(?P<regex>/(?!\*)(?:[^/\\\n]++|\\.)++/[a-z]*+)"
    r"|(?P<symbol>[\s\S]?))"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([\s\S]))")
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_WORDS = {"true": True, "false": False, "null": None, "undefined": None, "NaN": float("nan")}
_WRAPPERS = {
    "ObjectId": "$oid", "ObjectID": "$oid", "ISODate": "$date", "Date": "$date", "UUID": "$uuid",
    "NumberInt": "$numberInt", "Int32": "$numberInt", "NumberLong": "$numberLong",
    "Long": "$numberLong", "Double": "$numberDouble", "NumberDecimal": "$numberDecimal",
    "Decimal128": "$numberDecimal", "Timestamp": "$timestamp", "BSONRegExp": "$regex",
    "RegExp": "$regex", "MinKey": "$minKey", "MaxKey": "$maxKey", "Code": "$code",
    "BSONSymbol": "$symbol", "DBRef": "$ref", "LUUID": "$binary", "JUUID": "$binary",
    "CSUUID": "$binary", "MD5": "$binary",
}  # fmt: skip
# Where each binary constructor takes its data and its subtype.
_BINARIES = {
    "BinData": (1, 0), "HexData": (1, 0), "Binary": (0, 1), "Binary.createFromBase64": (0, 1),
    "Binary.createFromHexString": (0, 1), "Buffer.from": (0, 2),
}  # fmt: skip
CONSTRUCTORS = frozenset({*_WRAPPERS, *_BINARIES})
TOO_DEEP = f"it nests more than {limits.JSON_NESTING} levels deep"
_LEFT_OUT = (
    "mongosh left a value out here. Print the documents whole with "
    "EJSON.stringify(db.NAME.find().toArray())"
)
CUT_SHORT = "the file ends too early; it seems to be cut short"


class Malformed(Exception):
    """`wants_more`: the fault may only be that the text stops here."""

    def __init__(self, problem: str, position: int, wants_more: bool = False) -> None:
        super().__init__(problem)
        self.position = position
        self.wants_more = wants_more


def read_value(
    text: str, start: int, starts: dict[int, int] | None = None, *, exactly: bool = False
) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends.

    `starts` is filled with where each object begins, by its id(). `exactly` refuses a text or a
    list whose end mongosh left out, which would still show its type.
    """
    parser = Parser(text, start, {} if starts is None else starts)
    value = parser.value(0)
    if exactly and parser.cut_at is not None:
        raise Malformed(_LEFT_OUT, parser.cut_at)
    return value, parser.used


class Parser:
    def __init__(self, text: str, start: int, starts: dict[int, int]) -> None:
        self.text = text
        self.starts = starts
        self.cut_at: int | None = None
        self.end = start
        self._advance()

    def _advance(self) -> None:
        match = _TOKEN.match(self.text, self.end)
        assert match is not None
        self.kind = match.lastgroup or "symbol"
        self.used, self.end = self.end, match.end()
        self.token = match[self.kind]
        self.start = match.start(self.kind)

    def _accept(self, symbol: str) -> bool:
        found = self.token == symbol
        if found:
            self._advance()
        return found

    def _fault(self, expected: str) -> Malformed:
        on_last_line = self.text.find("\n", self.start) < 0
        open_quote = self.token in ("'", '"')
        if not self.token or (open_quote and on_last_line):
            problem = CUT_SHORT
        elif self.token in ("“", "”", "‘", "’"):
            problem = "curly quotes stand where straight ones should"
        else:
            problem = "a quote is never closed" if open_quote else f"{expected} should stand here"
        at_edge = len(self.text) - self.start < 100
        wants_more = at_edge or self.token in ("`", "/") or (open_quote and on_last_line)
        return Malformed(problem, self.start if self.token else self.used, wants_more)

    def value(self, depth: int) -> Any:
        if depth > limits.JSON_NESTING:
            raise Malformed(TOO_DEEP, self.start)
        if self._accept("{"):
            return self._object(depth)
        if self._accept("["):
            return self._list("]", depth)
        kind, token = self.kind, self.token
        if kind == "string":
            return self._string()
        if kind == "elided":
            raise Malformed(_LEFT_OUT, self.start)
        name = token.split()[-1] if kind == "word" else ""
        if kind == "symbol" or (name and name not in (*_WORDS, *CONSTRUCTORS)):
            raise self._fault("a value")
        self._advance()
        if kind == "number":
            return int(token) if re.fullmatch(r"[-+]?\d{1,19}", token) else float(token)
        if kind == "regex":
            pattern, _, options = token[1:].rpartition("/")
            return {"$regex": pattern, "$options": options}
        if name in _WORDS:
            return _WORDS[name]
        return construct(name, self._list(")", depth) if self._accept("(") else [])

    def _string(self) -> str:
        """mongosh prints a long text as 'pieces' + 'joined by plus'."""
        pieces = []
        while self.kind == "string":
            pieces.append(_ESCAPE.sub(_unescape, self.token[1:-1]))
            if self.end > self.start + len(self.token):
                self.cut_at = self.start
            self._advance()
            if not self._accept("+"):
                # An emoji is escaped as two halves, which make one character only together.
                return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        raise self._fault("a text")

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        self.starts[id(members)] = self.used - 1
        while not self._accept("}"):
            if self.kind == "string":
                key = self._string()
            elif self.kind in ("word", "number"):
                key = self.token
                self._advance()
            else:
                raise self._fault("a field's name")
            if not self._accept(":"):
                raise self._fault("a colon")
            members[key] = self.value(depth + 1)
            if not self._accept(",") and self.token != "}":
                raise self._fault("a comma or }")
        return members

    def _list(self, closing: str, depth: int) -> list[Any]:
        items = []
        while not self._accept(closing):
            if self.token.startswith("..."):
                self.cut_at = self.start
                self._advance()
            else:
                items.append(self.value(depth + 1))
            if not self._accept(",") and self.token != closing:
                raise self._fault(f"a comma or {closing}")
        return items


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else _LETTERS.get(match[3], match[3])


def construct(name: str, arguments: list[Any]) -> dict[str, Any]:
    """Arguments that Extended JSON has no form for stay a list, which is no value of the type."""
    padded = [*arguments, "", "", ""]
    if name in _BINARIES:
        return _binary(name, padded)
    wrapper = _WRAPPERS[name]
    if name == "DBRef":
        return {"$ref": padded[0], "$id": padded[1]} | ({"$db": padded[2]} if padded[2] else {})
    if wrapper == "$regex":
        return {wrapper: padded[0], "$options": padded[1]}
    if name == "Timestamp" and arguments[1:]:
        return {wrapper: {"t": padded[0], "i": padded[1]}}
    if name in ("MinKey", "MaxKey"):
        return {wrapper: 1}
    return {wrapper: arguments if arguments[1:] else padded[0]}


def _binary(name: str, arguments: list[Any]) -> dict[str, Any]:
    data, subtype = (arguments[position] for position in _BINARIES[name])
    if isinstance(data, dict) and isinstance(buffer := data.get("$binary"), dict):
        data = buffer.get("base64")
    elif "Hex" in name or arguments[1] == "hex":
        with suppress(ValueError):
            data = b64encode(bytes.fromhex(str(data))).decode()
    code = f"{subtype:02x}" if isinstance(subtype, int) else "00"
    return {"$binary": {"base64": str(data), "subType": code}}
