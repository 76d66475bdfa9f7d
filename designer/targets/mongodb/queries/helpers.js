// Source text for queries.js, which takes from it only the definitions that it uses. helpers.py
// says more. In mongosh a session comes with `db`, so no helper takes one.

// A write of several requests is one transaction, which takes a replica set or a sharded cluster.
// Set this to false to run on a standalone server. A write that fails can then stay half done, and
// two writes at once can leave counts, copies and links wrong.
var USE_TRANSACTIONS = true;

/** All of its writes happen, or none. It joins the caller's transaction, if there is one. */
function _inTransaction(db, attempt) {
  // mongosh has no public way to ask a database for its session, or a session for its state.
  const given = db._session;
  if (!USE_TRANSACTIONS || (given && given._session.inTransaction())) {
    return attempt(db);
  }
  const session = given ?? db.getMongo().startSession();
  try {
    // Returned at once, mongosh would end the session without waiting for it.
    const result = _transact(session, () => attempt(session.getDatabase(db.getName())));
    return result;
  } finally {
    if (!given) {
      session.endSession();
    }
  }
}

/** After a conflict, the driver undoes the attempt and makes another. */
function _transact(session, attempt) {
  try {
    const result = session.withTransaction(attempt, {
      readConcern: { level: "snapshot" },
      writeConcern: { w: "majority" },
      readPreference: "primary",
    });
    return result;
  } catch (error) {
    // A standalone server refuses the first request, so nothing is written.
    const refusal = error.originalError ?? error;
    if (refusal.code === 20 && refusal.message.startsWith("Transaction numbers")) {
      throw new Error(
        "This write needs a transaction, and a standalone MongoDB has none. Nothing was " +
          "written. Start mongod with --replSet rs0 and run rs.initiate() once in mongosh, " +
          "or set USE_TRANSACTIONS = false to write without that safety.",
      );
    }
    throw error;
  }
}

/** A field's value, even if every object inherits something of that name. */
function _get(object, name) {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

/** Whether it is a plain object, and not a date, an id or the like. */
function _isObject(value) {
  const parent = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return parent === null || (parent !== false && Object.getPrototypeOf(parent) === null);
}

/** A missing argument would match every document that lacks the field. */
function _require(...values) {
  if (values.some((value) => value == null)) {
    throw new Error("A value to search by is missing.");
  }
}

/** Under $eq, no argument is taken for an operator. */
function _equal(value) {
  _require(value);
  return { $eq: value };
}

function _among(values) {
  if (!Array.isArray(values)) {
    throw new Error("Expected a list of values.");
  }
  _require(...values);
  const isPattern = (value) => typeof value.exec === "function" || value._bsontype === "BSONRegExp";
  if (values.some(isPattern)) {
    throw new Error("Expected values, not patterns.");
  }
  return { $in: values };
}

/** From the start up to, but not including, the end. Null leaves that side open. */
function _between(start, end) {
  return start == null && end == null ? { $ne: null } : _compact({ $gte: start, $lt: end });
}

// Spaces and punctuation, at which a text index parts words.
const _BREAKS =
  "\\x00-\\x2f\\x3a-\\x40\\x5b-\\x5e\\x60\\x7b-\\x7f" +
  "\u00a0-\u00a7\u00ab\u00bb\u00bf\u2000-\u200a\u2010-\u2029\u3000-\u3003";

/** Quotes and minus signs would be commands to the search. */
function _anyWord(text) {
  if (typeof text !== "string") {
    throw new Error("Expected a text to search for.");
  }
  return { $search: text.replace(/[-"\0]/g, " ") };
}

/** No word holds punctuation, so none has to be escaped. */
function _everyWord(text) {
  const words = [...new Set(text.match(new RegExp("[^" + _BREAKS + "]+", "g")))];
  if (words.length > 32) {
    throw new Error("Expected at most 32 words.");
  }
  const letter = "[^" + _BREAKS + "]";
  const each = words.map((word) => "(?=.*?(?<!" + letter + ")" + word + "(?!" + letter + "))");
  return { $regex: "^" + each.join(""), $options: "is" };
}

/** Null unless they are that many numbers. */
function _numbers(values, count) {
  const isList = Array.isArray(values) || ArrayBuffer.isView(values);
  const plain = (one) => (["Double", "Int32"].includes(one?._bsontype) ? one.value : one);
  const numbers = isList ? Array.from(values, plain) : [];
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

function _near(point, metres) {
  const [place, distance] = [_numbers(point?.coordinates, 2), _numbers([metres ?? 0], 1)];
  if (!place || Math.abs(place[0]) > 180 || Math.abs(place[1]) > 90) {
    throw new Error("Expected a GeoJSON point, with its longitude first.");
  }
  if (!distance || distance[0] < 0) {
    throw new Error("Expected a distance in metres.");
  }
  const within = metres == null ? {} : { $maxDistance: distance[0] };
  return { $nearSphere: { $geometry: { type: "Point", coordinates: place }, ...within } };
}

function _vector(values, dimensions) {
  const numbers = _numbers(values, dimensions);
  if (!numbers) {
    throw new Error("Expected a vector: a list of " + dimensions + " numbers.");
  }
  return numbers;
}

/** A record without the field passes, and an array if no element is equal. */
function _unequal(value) {
  return { $nin: _among([value]).$in };
}

/** A range up to the first text that starts otherwise, so nothing is read as a pattern. */
function _starting(prefix) {
  // The driver would send half a character as another character.
  if (typeof prefix !== "string" || /\p{Surrogate}/u.test(prefix)) {
    throw new Error("Expected a text to start with, of whole characters.");
  }
  const points = Array.from(prefix, (character) => Number(character.codePointAt(0)));
  while (points.at(-1) === 0x10ffff) {
    points.pop();
  }
  const last = points.pop();
  if (last === undefined) {
    return { $gte: prefix };
  }
  // Texts sort by code point, and those from D800 to DFFF are no characters.
  points.push(last === 0xd7ff ? 0xe000 : last + 1);
  return { $gte: prefix, $lt: points.map((point) => String.fromCodePoint(point)).join("") };
}

/** A copy in which the ids at that path have their fields in order, as equal ids must. */
function _inOrder(found, path, names) {
  if (Array.isArray(found)) {
    return found.map((item) => _inOrder(item, path, names));
  }
  const [name, ...rest] = path;
  if (!_isObject(found) || (name !== undefined && !Object.hasOwn(found, name))) {
    return found;
  }
  if (name !== undefined) {
    return { ...found, [name]: _inOrder(found[name], rest, names) };
  }
  return { ..._only(found, names), ...found };
}

/** A test of a field whose name has a dot or a dollar sign, which a path cannot reach. */
function _passes(name, test) {
  const value = { $ifNull: [{ $getField: { $literal: name } }, null] };
  const checks = Object.entries(test).map(([operator, operand]) => ({
    [operator]: ["$$this", { $literal: operand }],
  }));
  const passing = {
    input: { $cond: [{ $isArray: [value] }, value, [value]] },
    cond: { $and: [{ $ne: ["$$this", null] }, ...checks] },
  };
  return { $gt: [{ $size: { $filter: passing } }, 0] };
}

/** All the values at a path, looking through lists and leaving out null. */
function _values(found, ...path) {
  if (Array.isArray(found)) {
    return found.flatMap((item) => _values(item, ...path));
  }
  if (path.length === 0) {
    return found == null ? [] : [found];
  }
  return _isObject(found) ? _values(_get(found, path[0]), ...path.slice(1)) : [];
}

/** A stand-in for an id that a map can be keyed by. */
function _key(value) {
  if (_isObject(value)) {
    return `{${Object.values(value).map((part) => _key(part))}}`;
  }
  return _isNumber(value) ? _exact(value).join() : EJSON.stringify(value ?? null);
}

function _isNumber(value) {
  const kinds = ["number", "bigint", "Int32", "Long", "Double", "Decimal128"];
  return kinds.includes(value?._bsontype ?? typeof value);
}

/** A list that orders any kind of number without rounding it: its sign, its scale, its digits. */
function _exact(number) {
  const text = number.toString();
  const sign = text.startsWith("-") ? -1 : 1;
  const parts = /(\d+)\.?(\d*)(?:e(.+))?/i.exec(text);
  if (parts === null) {
    return [text === "NaN" ? -3 : 2 * sign];
  }
  const [, whole, fraction = "", power = "0"] = parts;
  const digits = `${whole}${fraction}`.replace(/^0+/, "");
  const scale = Number(power) + digits.length - fraction.length;
  return digits ? [sign, sign * scale, BigInt(sign) * BigInt(digits.padEnd(34, "0"))] : [0];
}

/** The different values at a path. */
function _ids(found, ...path) {
  return [...new Map(_values(found, ...path).map((value) => [_key(value), value])).values()];
}

function _includes(ids, value) {
  return ids.some((id) => _key(id) === _key(value));
}

function _distinct(ids, name) {
  if (_ids(ids).length < _values(ids).length) {
    throw new Error(`'${name}' names one record twice.`);
  }
}

/** The rows, under each id that they hold at a path. */
function _grouped(rows, ...path) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of _ids(row, ...path).map((value) => _key(value))) {
      if (!groups.has(key)) {
        groups.set(key, []);
      }
      groups.get(key).push(row);
    }
  }
  return groups;
}

/** One request for each id, since a limit applies to each alone. */
function _each(ids, find) {
  const groups = new Map();
  for (const value of ids) {
    groups.set(_key(value), find(value));
  }
  return groups;
}

function _all(groups) {
  return [...groups.values()].flat();
}

function _under(groups, ids) {
  return ids.flatMap((value) => groups.get(_key(value)) ?? []);
}

function _first(rows) {
  return rows[0] ?? null;
}

/** A field of the row with that id. */
function _copy(groups, value, name) {
  return _get(_first(_under(groups, [value])) ?? {}, name) ?? null;
}

/** A field of the link to the record with that id. */
function _entry(links, idName, value, name) {
  const link = links.find((one) => _key(one[idName]) === _key(value));
  return _get(link, name) ?? null;
}

function _count(groups, value) {
  return _copy(groups, value, "count") ?? 0;
}

function _when(reference, related) {
  return reference == null ? null : related;
}

function _whenEqual(value, wanted, result) {
  return value === wanted ? result : null;
}

/** A list that orders values as MongoDB does: first by their type. */
function _rank(value) {
  if (value == null) {
    return [0];
  }
  if (typeof value === "string") {
    return [2, ...Array.from(value, (character) => character.codePointAt(0))];
  }
  if (_isObject(value) || Array.isArray(value)) {
    const parts = Object.entries(value).map(([name, v]) => [_rank(v)[0], _rank(name), _rank(v)]);
    return [Array.isArray(value) ? 4 : 3, ...parts];
  }
  if (value._bsontype === "Binary") {
    return [5, value.length(), ...value.buffer.subarray(0, value.length())];
  }
  if (value._bsontype === "ObjectId") {
    return [6, value.toHexString()];
  }
  if (typeof value === "boolean" || value.getTime) {
    return [value.getTime ? 8 : 7, Number(value)];
  }
  return [1, ..._exact(value)];
}

function _compare(left, right) {
  if (!Array.isArray(left)) {
    return left < right ? -1 : left > right ? 1 : 0;
  }
  for (let index = 0; index < Math.min(left.length, right.length); index++) {
    const order = _compare(left[index], right[index]);
    if (order !== 0) {
      return order;
    }
  }
  return left.length - right.length;
}

/** The rows of [row, ...keys], sorted as by the server: a list by its lowest or highest value. */
function _ordered(entries, directions, limit = Infinity) {
  const best = (value, direction) => {
    const ranks = _values(value).map((item) => _rank(item));
    return ranks.sort((left, right) => direction * _compare(left, right))[0] ?? [0];
  };
  const ranked = entries.map(([row, ...keys]) => ({
    row,
    ranks: keys.map((value, index) => best(value, directions[index])),
  }));
  ranked.sort((left, right) => {
    const orders = directions.map((sign, at) => sign * _compare(left.ranks[at], right.ranks[at]));
    return orders.find((order) => order !== 0) ?? 0;
  });
  return ranked.slice(0, limit).map(({ row }) => row);
}

/** Of that type, also where there are no values. Decimals and longs stay exact. */
function _sum(values, kind) {
  const rough = values.reduce((total, value) => total + Number(value.toString()), 0);
  if (kind === "double" || kind === "int") {
    return rough;
  }
  if (kind === "decimal" && values.some((value) => !/\d/.test(value.toString()))) {
    // NaN or an infinity is among them.
    return Decimal128.fromString(String(rough));
  }
  const parts = values.map((value) => _scaled(value));
  const least = parts.reduce((lowest, [, power]) => Math.min(lowest, power), 0);
  const aligned = parts.map(([digits, power]) => digits * 10n ** BigInt(power - least));
  const total = aligned.reduce((sum, digits) => sum + digits, 0n);
  if (kind === "decimal") {
    return _quotient(total, least, 1n);
  }
  if (total !== BigInt.asIntN(64, total)) {
    throw new Error("A sum is too large for a long.");
  }
  return Long.fromString(String(total));
}

/** A finite number as its digits, and the power of ten that they are to be multiplied by. */
function _scaled(number) {
  const [mantissa, power = "0"] = number.toString().split(/e/i);
  const [whole, fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(power) - fraction.length];
}

/** As a decimal of 34 digits at most. A half goes to the even one, as in the server. */
function _quotient(digits, power, divisor) {
  let size = digits < 0n ? -digits : digits;
  for (; size % divisor !== 0n && size / divisor < 10n ** 33n; power--) {
    size *= 10n;
  }
  for (; size / divisor >= 10n ** 34n; power++) {
    divisor *= 10n;
  }
  const [whole, rest] = [size / divisor, 2n * (size % divisor)];
  const rounded = rest > divisor || (rest === divisor && whole % 2n === 1n) ? whole + 1n : whole;
  return Decimal128.fromString(`${digits < 0n ? "-" : ""}${rounded}e${power}`);
}

/** What a stored sum gains when a value changes. Null counts as 0. */
function _difference(now, old, kind) {
  const [added, taken] = [(now ?? 0).toString(), (old ?? 0).toString()];
  if (!/\d/.test(added) || !/\d/.test(taken)) {
    throw new Error("NaN or an infinity could never be taken out of a stored sum again.");
  }
  return _sum([added, taken.startsWith("-") ? taken.slice(1) : `-${taken}`], kind);
}

function _mean(total, count) {
  const divisor = Number(count.toString());
  if (divisor === 0) {
    return null;
  }
  if (total._bsontype !== "Decimal128") {
    return Number(total.toString()) / divisor;
  }
  return /\d/.test(total.toString()) ? _quotient(..._scaled(total), BigInt(divisor)) : total;
}

function _avg(values, kind) {
  return _mean(_sum(values, kind), values.length);
}

/** The lowest or, in direction -1, the highest. */
function _extreme(values, direction) {
  const entries = values.map((value) => [value, value]);
  return _first(_ordered(entries, [direction], 1));
}

/** The first rows by time. Reading stops at the first bucket that can hold no better one. */
function _fromBuckets(cursor, time, owner, edge, direction, limit) {
  const rows = [];
  while (cursor.hasNext()) {
    const row = cursor.next();
    if (rows.length === limit && direction * (row[owner][edge] - rows.at(-1)[time]) >= 0) {
      break;
    }
    rows.push(row);
    rows.sort((left, right) => direction * (left[time] - right[time]));
    rows.splice(limit);
  }
  cursor.close();
  return rows;
}

/** The first rows by time: from a few buckets, or from more if one further might beat them. */
function _fromWholeBuckets(collection, where, fields, items, time, owner, edge, direction, limit, few) {
  for (; ; few *= 4) {
    const buckets = collection.find(where, fields).sort({ [edge]: direction }).limit(few).toArray();
    const rows = buckets
      .flatMap((bucket) => bucket[items].map((item) => ({ ...item, [owner]: bucket })))
      .sort((left, right) => direction * (left[time] - right[time]))
      .slice(0, limit);
    if (buckets.length < few) {
      return rows;
    }
    if (rows.length === limit && direction * (buckets.at(-1)[edge] - rows.at(-1)[time]) >= 0) {
      return rows;
    }
  }
}

function _checkKeys(given, known) {
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Error(`Unknown field "${unknown}". The fields are: ${known.join(", ")}.`);
  }
}

/** A checked copy of a record to insert, with an id where one is generated. */
function _new(given, known, generated = null, children = {}) {
  _checkKeys(given, [...known, ...Object.keys(children)]);
  const entries = Object.entries(given);
  if (generated && given[generated] == null) {
    entries.push([generated, new ObjectId()]);
  }
  for (const [name, check] of Object.entries(children)) {
    entries.push([name, _values(given, name).map((child) => check(child))]);
  }
  return Object.fromEntries(entries);
}

/** Each is a path and a value, then perhaps the field and the value that mark its subtype. */
function _withDefaults(given, defaults) {
  let record = given;
  for (const [path, value, ...subtype] of defaults) {
    if (subtype.length === 0 || _get(record, subtype[0]) === subtype[1]) {
      record = _defaulted(record, path, value);
    }
  }
  return record;
}

/** A copy with the value at that path, wherever the objects are there but the value is not. */
function _defaulted(found, path, value) {
  if (Array.isArray(found)) {
    return found.map((item) => _defaulted(item, path, value));
  }
  if (!_isObject(found) || (path.length === 1) === (_get(found, path[0]) !== undefined)) {
    return found;
  }
  const inner = path.length > 1 ? _defaulted(found[path[0]], path.slice(1), value) : value;
  return { ...found, [path[0]]: inner };
}

function _fromJson(text) {
  return EJSON.parse(text, { relaxed: false });
}

/** Without the fields that are null, but for those that must be stored as null. */
function _compact(document, nullable = []) {
  const isKept = ([name, value]) => value != null || nullable.includes(name);
  return Object.fromEntries(Object.entries(document).filter(isKept));
}

function _hasAny(changes, names) {
  return names.some((name) => _get(changes, name) !== undefined);
}

function _only(changes, names) {
  return _renamed(changes, Object.fromEntries(names.map((name) => [name, name])));
}

function _renamed(changes, paths) {
  const given = Object.entries(paths).filter(([name]) => _get(changes, name) !== undefined);
  return Object.fromEntries(given.map(([name, path]) => [path, changes[name]]));
}

/** An update that sets these fields, and removes the optional ones that are null. */
function _assign(values, required = []) {
  const kept = _compact(values, required);
  const removed = Object.keys(values).filter((path) => !Object.hasOwn(kept, path));
  const $unset = Object.fromEntries(removed.map((path) => [path, ""]));
  return removed.length > 0 ? { $set: kept, $unset } : { $set: kept };
}

/** The same as a pipeline, for names with a dot or a dollar sign, which a path cannot reach. */
function _assignByName(values, required) {
  const kept = _compact(values, required);
  let document = "$$ROOT";
  for (const name of Object.keys(values)) {
    const value = Object.hasOwn(kept, name) ? { $literal: kept[name] } : "$$REMOVE";
    document = { $setField: { field: { $literal: name }, input: document, value } };
  }
  return [{ $replaceWith: document }];
}

/** The ids that occur equally often, together. */
function _tallies(values) {
  const groups = [..._grouped(values).values()];
  return [...new Set(groups.map((group) => group.length))].map((times) => ({
    times,
    ids: groups.filter((group) => group.length === times).map((group) => group[0]),
  }));
}

/** The ids that were not yet followed, which ends the walk where links form a ring. */
function _unseen(seen, relationship, ids) {
  const mark = (value) => `${relationship}\n${_key(value)}`;
  const fresh = ids.filter((value) => !seen[mark(value)]);
  for (const value of fresh) {
    seen[mark(value)] = true;
  }
  return fresh;
}

/**
 * Writes the documents, and leaves them as they were.
 *
 * Two transactions conflict only where both write a document, so one that merely read these
 * could commit beside another that deletes or changes them.
 */
function _lock(collection, where) {
  const done = collection.bulkWrite([
    { updateMany: { filter: where, update: { $set: { __lock: true } } } },
    { updateMany: { filter: where, update: { $unset: { __lock: "" } } } },
  ]);
  return { matchedCount: done.matchedCount / 2 };
}

/** Several updates in one request. With `lacking`, each must find a document. */
function _updateEach(collection, updates, lacking) {
  const requests = updates.map((one) => (one.upsert ? { updateOne: one } : { updateMany: one }));
  const found = requests.length > 0 ? collection.bulkWrite(requests).matchedCount : 0;
  if (lacking && found < requests.length) {
    throw new Error(lacking);
  }
}

/** Whether it stored the document, having found none to change. */
function _upsert(collection, where, update, document) {
  const changed = Object.values(update).flatMap((names) => Object.keys(names));
  const rest = Object.entries(document).filter(([name]) => !changed.includes(name));
  const either = { ...update, $setOnInsert: Object.fromEntries(rest) };
  let done;
  try {
    done = collection.updateOne(where, either, { upsert: true });
  } catch (error) {
    // Another caller may just have created it.
    if (error.code !== 11000 || collection.updateOne(where, update).matchedCount === 0) {
      throw error;
    }
    return false;
  }
  return done.matchedCount === 0;
}

/** The sorted values of the page's last record; null unless there is one past the page. */
function _nextCursor(places, size) {
  if (places.length <= size) {
    return null;
  }
  const text = EJSON.stringify(places[size - 1], { relaxed: false });
  return Buffer.from(text).toString("base64url");
}

function _readCursor(cursor, length) {
  if (cursor == null) {
    return [];
  }
  let values;
  try {
    values = _fromJson(Buffer.from(cursor, "base64url").toString());
  } catch {
    values = null;
  }
  if (!Array.isArray(values) || values.length !== length) {
    throw new Error("That is not a cursor of this read.");
  }
  return values;
}

/** A comparison with one of the cursor's values, in the order of a sort: null comes first. */
function _past(cursor, position, sign) {
  if (cursor.length === 0) {
    return sign === "$eq" || position > 0 ? { $in: [] } : { $nin: [] };
  }
  const value = cursor[position];
  if (value == null) {
    const others = { $gt: { $ne: null }, $gte: { $nin: [] }, $lt: { $in: [] } };
    return others[sign] ?? { $eq: null };
  }
  const opposites = { $lt: "$gte", $lte: "$gt" };
  return opposites[sign] ? { $not: { [opposites[sign]]: value } } : { [sign]: value };
}

/** Writes what is read, and again if another caller changed it in the meantime. */
function _settle(read, write) {
  let written = null;
  let found = read();
  while (EJSON.stringify(found) !== written) {
    write(found);
    written = EJSON.stringify(found);
    found = read();
  }
}

/** The collection's writes, made one document at a time, each naming its whole shard key. */
function _byShardKey(collection, key) {
  function each(where, limit, write) {
    const fields = Object.fromEntries(key.map((path) => [path, 1]));
    const written = [];
    for (let found of collection.find(where, fields).limit(limit).toArray()) {
      const mine = { $and: [where], _id: { $eq: found._id } };
      let tried;
      // Another caller may change the key between the look and the write.
      while (found && EJSON.stringify(found) !== tried) {
        const named = key.map((path) => [path, { $eq: _values(found, ...path.split("."))[0] ?? null }]);
        const before = write({ ...mine, ...Object.fromEntries(named) });
        if (before) {
          written.push(before);
          break;
        }
        tried = EJSON.stringify(found);
        found = collection.findOne(mine, fields);
      }
    }
    return written;
  }
  const update = (where, limit, change, options) =>
    each(where, limit, (one) => collection.findOneAndUpdate(one, change, options));
  const remove = (where, options) =>
    each(where, 1, (one) => collection.findOneAndDelete(one, options));
  const counted = (limit) => (where, change, options) => ({
    matchedCount: update(where, limit, change, { ...options, projection: { _id: 1 } }).length,
  });
  return {
    updateOne: counted(1),
    updateMany: counted(0),
    deleteOne: (where) => ({ deletedCount: remove(where, { projection: { _id: 1 } }).length }),
    findOneAndUpdate: (where, change, options) => update(where, 1, change, options)[0] ?? null,
    findOneAndDelete: (where, options) => remove(where, options)[0] ?? null,
  };
}
