// Plain ES5, which is all that CouchDB's oldest engine runs.

// The _id of a record, from its type and the stored values of its key fields.
function idOf(type) {
  var unsafe = /[\/\\?#%|\x00-\x1f\x7f]|~(?=[0-9A-F]{2})| $|^\.(?=\.?$)/g;
  var parts = Array.prototype.slice.call(arguments, 1).map(function (value) {
    return String(value).replace(unsafe, function (mark) {
      return "~" + (0x100 + mark.charCodeAt(0)).toString(16).slice(1).toUpperCase();
    });
  });
  return type + ":" + parts.join("|");
}

// A Date as documents and keys hold it. All have one length, so that they sort as text.
function dateText(date) {
  return date.toISOString().replace("Z", "0000Z");
}

// A text in printable ASCII, so that CouchDB finds it alone. Otherwise it would ignore invisible
// characters, and take an accented letter for the same as a letter and an accent.
function exactKey(text) {
  if (typeof text !== "string") return text;
  return text.replace(/[^ -~]|%/g, function (character) {
    return "%" + (0x10000 + character.charCodeAt(0)).toString(16).slice(1);
  });
}

// The value that exactKey was given, for the group of a reduced row.
function fromExactKey(key) {
  if (typeof key !== "string") return key;
  return key.replace(/%([0-9a-f]{4})/g, function (escape, digits) {
    return String.fromCharCode(parseInt(digits, 16));
  });
}

// A text as hexadecimal digits, which CouchDB and PouchDB both order by the text's code points.
function textKey(text) {
  if (text === null || text === undefined) return null;
  return String(text).replace(/[\s\S]/g, function (character) {
    var unit = character.charCodeAt(0);
    if (unit < 0x80) return (0x100 + unit).toString(16).slice(1);
    // The halves of a character beyond U+FFFF go after all the others.
    if (unit >= 0xd800) unit += unit < 0xe000 ? 0x2000 : -0x800;
    return (0x80000 + unit).toString(16);
  });
}

// A decimal or a long as a text that is exact, in numeric order, and one for 1.5 and 1.50.
function numberKey(number) {
  var read = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/.exec(String(number));
  if (!read) return null;
  var all = read[2] + (read[3] || "");
  var digits = all.replace(/^0+/, "");
  if (!digits) return "1";
  var magnitude = read[2].length - (all.length - digits.length) + Number(read[4] || 0);
  var size = String(500000 + magnitude) + digits.replace(/0+$/, "");
  if (!read[1]) return "2" + size;
  return "0" + size.replace(/\d/g, function (digit) { return 9 - digit; }) + "g";
}

// The exact sum, as a text, in the value of a row that adds up decimals or longs.
function sumOf(value) {
  var parts = value.slice(2);
  var places = 6 * Math.floor(parts.length / 2);
  var total = parts.reduce(function (sum, part, index) {
    var power = index % 2 ? -3 * (index + 1) : 3 * index;
    return sum + BigInt(part) * BigInt("1" + "0".repeat(places + power));
  }, BigInt(0));
  var digits = String(total).replace("-", "").padStart(places + 1, "0");
  var fraction = digits.slice(digits.length - places).replace(/0+$/, "");
  return (total < 0 ? "-" : "") + digits.slice(0, digits.length - places) + (fraction && "." + fraction);
}

// Groups of six digits, which add up exactly: units, millionths, millions, and so on outwards.
function partsOf(number) {
  var read = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d{1,4}))?$/.exec(String(number));
  var parts = [0];
  (read ? read[2] + (read[3] || "") : "").split("").forEach(function (digit, index) {
    if (digit === "0") return;
    var power = read[2].length - 1 - index + Number(read[4] || 0);
    var group = Math.floor(power / 6);
    var place = group < 0 ? -2 * group - 1 : 2 * group;
    while (parts.length <= place) parts.push(0);
    parts[place] += Number(read[1] + digit + "e" + (power - 6 * group));
  });
  return parts;
}

// A part of a key that sorts the other way. What is missing then comes last.
function backwards(part) {
  if (part === null || part === undefined) return [];
  if (typeof part !== "string") return typeof part === "number" ? 0 - part : !part;
  return textKey(part).replace(/./g, function (digit) {
    return (15 - parseInt(digit, 16)).toString(16);
  }) + "g";
}

function period(date, length) {
  return typeof date === "string" ? date.slice(0, length) : null;
}

// The value under those names, or null. No name finds what every object inherits.
function at(value) {
  for (var index = 1; index < arguments.length; index++) {
    var isObject = value !== null && typeof value === "object" && !Array.isArray(value);
    if (!isObject || !Object.prototype.hasOwnProperty.call(value, arguments[index])) return null;
    value = value[arguments[index]];
  }
  return value;
}

function list(value) {
  if (value === null || value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}
