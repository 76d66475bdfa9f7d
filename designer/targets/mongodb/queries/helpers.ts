// Source text for queries.ts, which takes from it only the definitions that it uses. helpers.py
// says more. A call that passes `db` or a collection also passes `session`, as its last argument.
import type { ClientSession, Collection, Db } from "mongodb";
import { Binary, BSON, Decimal128, Long, ObjectId } from "mongodb";

/**
 * A write of several requests is one transaction, which takes a replica set or a sharded cluster.
 * Set `useTransactions` to false to run on a standalone server. A write that fails can then stay
 * half done, and two writes at once can leave counts, copies and links wrong.
 */
export const SETTINGS = { useTransactions: true };

type _Session = ClientSession | undefined;

type _Groups = Map<string, any[]>;

/** All of its writes happen, or none. It joins the caller's transaction, if there is one. */
async function _inTransaction<Result>(
  db: Db,
  session: _Session,
  attempt: (session: _Session) => Promise<Result>,
): Promise<Result> {
  if (!SETTINGS.useTransactions || session?.inTransaction()) {
    return attempt(session);
  }
  if (session) {
    return _transact(session, attempt);
  }
  return db.client.withSession((own) => _transact(own, attempt));
}

/** After a conflict, the driver undoes the attempt and makes another. */
async function _transact<Result>(
  session: ClientSession,
  attempt: (session: _Session) => Promise<Result>,
): Promise<Result> {
  try {
    return await session.withTransaction(attempt, {
      readConcern: { level: "snapshot" },
      writeConcern: { w: "majority" },
      readPreference: "primary",
    });
  } catch (error: any) {
    // A standalone server refuses the first request, so nothing is written.
    const refusal = error.originalError ?? error;
    if (refusal.code === 20 && refusal.message.startsWith("Transaction numbers")) {
      throw new Error(
        "This write needs a transaction, and a standalone MongoDB has none. Nothing was " +
          "written. Start mongod with --replSet rs0 and run rs.initiate() once in mongosh, " +
          "or set SETTINGS.useTransactions = false to write without that safety.",
        { cause: error },
      );
    }
    throw error;
  }
}

/** The driver would send a whole number past 32 bits as a double, which no long field accepts. */
function _withLongs(value: any): any {
  if (Array.isArray(value)) {
    return value.map(_withLongs);
  }
  if (_isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, v]) => [name, _withLongs(v)]));
  }
  return Number.isSafeInteger(value) && value !== (value | 0) ? Long.fromNumber(value) : value;
}

/** A field's value, even if every object inherits something of that name. */
function _get(object: any, name: string): any {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

/** Whether it is a plain object, and not a date, an id or the like. */
function _isObject(value: unknown): boolean {
  const parent = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return parent === null || (parent !== false && Object.getPrototypeOf(parent) === null);
}

/** A missing argument would match every document that lacks the field. */
function _require(...values: unknown[]): void {
  if (values.some((value) => value == null)) {
    throw new Error("A value to search by is missing.");
  }
}

/** Under $eq, no argument is taken for an operator. */
function _equal(value: unknown): any {
  _require(value);
  return { $eq: value };
}

function _among(values: any): any {
  if (!Array.isArray(values)) {
    throw new Error("Expected a list of values.");
  }
  _require(...values);
  const isPattern = (one: any) => typeof one.exec === "function" || one._bsontype === "BSONRegExp";
  if (values.some(isPattern)) {
    throw new Error("Expected values, not patterns.");
  }
  return { $in: values };
}

/** From the start up to, but not including, the end. Null leaves that side open. */
function _between(start: unknown, end: unknown): any {
  return start == null && end == null ? { $ne: null } : _compact({ $gte: start, $lt: end });
}

// Spaces and punctuation, at which a text index parts words.
const _BREAKS =
  "\\x00-\\x2f\\x3a-\\x40\\x5b-\\x5e\\x60\\x7b-\\x7f" +
  "\u00a0-\u00a7\u00ab\u00bb\u00bf\u2000-\u200a\u2010-\u2029\u3000-\u3003";

/** Quotes and minus signs would be commands to the search. */
function _anyWord(text: unknown): any {
  if (typeof text !== "string") {
    throw new Error("Expected a text to search for.");
  }
  return { $search: text.replace(/[-"\0]/g, " ") };
}

/** No word holds punctuation, so none has to be escaped. */
function _everyWord(text: string): any {
  const words = [...new Set(text.match(new RegExp("[^" + _BREAKS + "]+", "g")))];
  if (words.length > 32) {
    throw new Error("Expected at most 32 words.");
  }
  const letter = "[^" + _BREAKS + "]";
  const each = words.map((word) => "(?=.*?(?<!" + letter + ")" + word + "(?!" + letter + "))");
  return { $regex: "^" + each.join(""), $options: "is" };
}

/** Null unless they are that many numbers. */
function _numbers(values: any, count: number): any {
  const isList = Array.isArray(values) || ArrayBuffer.isView(values);
  const plain = (one: any) => (["Double", "Int32"].includes(one?._bsontype) ? one.value : one);
  const numbers = isList ? Array.from(values as any, plain) : [];
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

function _near(point: any, metres: unknown): any {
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

function _vector(values: unknown, dimensions: number): number[] {
  const numbers = _numbers(values, dimensions);
  if (!numbers) {
    throw new Error("Expected a vector: a list of " + dimensions + " numbers.");
  }
  return numbers;
}

/** A record without the field passes, and an array if no element is equal. */
function _unequal(value: unknown): any {
  return { $nin: _among([value]).$in };
}

/** A range up to the first text that starts otherwise, so nothing is read as a pattern. */
function _starting(prefix: unknown): any {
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
function _inOrder(found: any, path: string[], names: string[]): any {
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
function _passes(name: string, test: object): any {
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
function _values(found: any, ...path: string[]): any[] {
  if (Array.isArray(found)) {
    return found.flatMap((item) => _values(item, ...path));
  }
  const [name, ...rest] = path;
  if (name === undefined) {
    return found == null ? [] : [found];
  }
  return _isObject(found) ? _values(_get(found, name), ...rest) : [];
}

/** A stand-in for an id that a map can be keyed by. */
function _key(value: any): string {
  if (_isObject(value)) {
    return `{${Object.values(value).map((part) => _key(part))}}`;
  }
  return _isNumber(value) ? _exact(value).join() : BSON.EJSON.stringify(value ?? null);
}

function _isNumber(value: any): boolean {
  const kinds = ["number", "bigint", "Int32", "Long", "Double", "Decimal128"];
  return kinds.includes(value?._bsontype ?? typeof value);
}

/** A list that orders any kind of number without rounding it: its sign, its scale, its digits. */
function _exact(number: any): (number | bigint)[] {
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
function _ids(found: unknown, ...path: string[]): any[] {
  return [...new Map(_values(found, ...path).map((value) => [_key(value), value])).values()];
}

function _includes(ids: any[], value: unknown): boolean {
  return ids.some((id) => _key(id) === _key(value));
}

function _distinct(ids: any[], name: string): void {
  if (_ids(ids).length < _values(ids).length) {
    throw new Error(`'${name}' names one record twice.`);
  }
}

/** The rows, under each id that they hold at a path. */
function _grouped(rows: any[], ...path: string[]): _Groups {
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
async function _each(ids: any[], find: (id: any) => Promise<any[]>): Promise<_Groups> {
  const groups = new Map();
  for (const value of ids) {
    groups.set(_key(value), await find(value));
  }
  return groups;
}

function _all(groups: _Groups): any[] {
  return [...groups.values()].flat();
}

function _under(groups: _Groups, ids: any[]): any[] {
  return ids.flatMap((value) => groups.get(_key(value)) ?? []);
}

function _first(rows: any[]): any {
  return rows[0] ?? null;
}

/** A field of the row with that id. */
function _copy(groups: _Groups, value: unknown, name: string): any {
  return _get(_first(_under(groups, [value])) ?? {}, name) ?? null;
}

/** A field of the link to the record with that id. */
function _entry(links: any[], idName: string, value: unknown, name: string): any {
  const link = links.find((one) => _key(one[idName]) === _key(value));
  return _get(link, name) ?? null;
}

function _count(groups: _Groups, value: unknown): number {
  return _copy(groups, value, "count") ?? 0;
}

function _when(reference: unknown, related: unknown): any {
  return reference == null ? null : related;
}

function _whenEqual(value: unknown, wanted: string, result: unknown): any {
  return value === wanted ? result : null;
}

/** A list that orders values as MongoDB does: first by their type. */
function _rank(value: any): any[] {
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

function _compare(left: any, right: any): number {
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
function _ordered(entries: any[][], directions: number[], limit = Infinity): any[] {
  const best = (value: unknown, direction: number) => {
    const ranks = _values(value).map((item) => _rank(item));
    return ranks.sort((left, right) => direction * _compare(left, right))[0] ?? [0];
  };
  const ranked = entries.map(([row, ...keys]) => ({
    row,
    ranks: keys.map((value, index) => best(value, directions[index] ?? 1)),
  }));
  ranked.sort((left, right) => {
    const orders = directions.map((sign, at) => sign * _compare(left.ranks[at], right.ranks[at]));
    return orders.find((order) => order !== 0) ?? 0;
  });
  return ranked.slice(0, limit).map(({ row }) => row);
}

/** Of that type, also where there are no values. Decimals and longs stay exact. */
function _sum(values: any[], kind: string): any {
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
  return Number.isSafeInteger(Number(total)) ? Number(total) : Long.fromBigInt(total);
}

/** A finite number as its digits, and the power of ten that they are to be multiplied by. */
function _scaled(number: any): [bigint, number] {
  const [mantissa, power = "0"] = number.toString().split(/e/i);
  const [whole, fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(power) - fraction.length];
}

/** As a decimal of 34 digits at most. A half goes to the even one, as in the server. */
function _quotient(digits: bigint, power: number, divisor: bigint): any {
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
function _difference(now: any, old: any, kind: string): any {
  const [added, taken] = [(now ?? 0).toString(), (old ?? 0).toString()];
  if (!/\d/.test(added) || !/\d/.test(taken)) {
    throw new Error("NaN or an infinity could never be taken out of a stored sum again.");
  }
  return _sum([added, taken.startsWith("-") ? taken.slice(1) : `-${taken}`], kind);
}

function _mean(total: any, count: any): any {
  const divisor = Number(count.toString());
  if (divisor === 0) {
    return null;
  }
  if (total._bsontype !== "Decimal128") {
    return Number(total.toString()) / divisor;
  }
  return /\d/.test(total.toString()) ? _quotient(..._scaled(total), BigInt(divisor)) : total;
}

function _avg(values: any[], kind: string): any {
  return _mean(_sum(values, kind), values.length);
}

/** The lowest or, in direction -1, the highest. */
function _extreme(values: any[], direction: number): any {
  const entries = values.map((value) => [value, value]);
  return _first(_ordered(entries, [direction], 1));
}

/** The first rows by time. Reading stops at the first bucket that can hold no better one. */
async function _fromBuckets(
  cursor: any,
  time: string,
  owner: string,
  edge: string,
  direction: number,
  limit: number,
): Promise<any[]> {
  const rows: any[] = [];
  // Leaving the loop closes the cursor.
  for await (const row of cursor) {
    if (rows.length === limit && direction * (row[owner][edge] - rows.at(-1)[time]) >= 0) {
      break;
    }
    rows.push(row);
    rows.sort((left, right) => direction * (left[time] - right[time]));
    rows.splice(limit);
  }
  return rows;
}

/** The first rows by time: from a few buckets, or from more if one further might beat them. */
async function _fromWholeBuckets(
  collection: Collection<any>,
  where: any,
  fields: any,
  items: string,
  time: string,
  owner: string,
  edge: string,
  direction: 1 | -1,
  limit: number,
  few: number,
  session: _Session,
): Promise<any[]> {
  for (; ; few *= 4) {
    const options = { projection: fields, sort: { [edge]: direction }, limit: few, session };
    const buckets: any[] = await collection.find(where, options).toArray();
    const rows = buckets
      .flatMap((bucket) => bucket[items].map((item: object) => ({ ...item, [owner]: bucket })))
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

function _checkKeys(given: object, known: string[]): void {
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Error(`Unknown field "${unknown}". The fields are: ${known.join(", ")}.`);
  }
}

/** A checked copy of a record to insert, with an id where one is generated. */
function _new(
  given: any,
  known: string[],
  generated: string | null = null,
  children: Record<string, (child: any) => any> = {},
): any {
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
function _withDefaults(given: any, defaults: any[][]): any {
  let record = given;
  for (const [path, value, ...subtype] of defaults) {
    if (subtype.length === 0 || _get(record, subtype[0]) === subtype[1]) {
      record = _defaulted(record, path, value);
    }
  }
  return record;
}

/** A copy with the value at that path, wherever the objects are there but the value is not. */
function _defaulted(found: any, path: any[], value: unknown): any {
  if (Array.isArray(found)) {
    return found.map((item) => _defaulted(item, path, value));
  }
  if (!_isObject(found) || (path.length === 1) === (_get(found, path[0]) !== undefined)) {
    return found;
  }
  const inner = path.length > 1 ? _defaulted(found[path[0]], path.slice(1), value) : value;
  return { ...found, [path[0]]: inner };
}

function _fromJson(text: string): any {
  return BSON.EJSON.parse(text, { relaxed: false });
}

/** Without the fields that are null, but for those that must be stored as null. */
function _compact(document: object, nullable: string[] = []): any {
  const isKept = ([name, value]: [string, unknown]) => value != null || nullable.includes(name);
  return Object.fromEntries(Object.entries(document).filter(isKept));
}

function _hasAny(changes: object, names: string[]): boolean {
  return names.some((name) => _get(changes, name) !== undefined);
}

function _only(changes: object, names: string[]): any {
  return _renamed(changes, Object.fromEntries(names.map((name) => [name, name])));
}

function _renamed(changes: any, paths: Record<string, string>): any {
  const given = Object.entries(paths).filter(([name]) => _get(changes, name) !== undefined);
  return Object.fromEntries(given.map(([name, path]) => [path, changes[name]]));
}

/** An update that sets these fields, and removes the optional ones that are null. */
function _assign(values: object, required: string[] = []): any {
  const kept = _compact(values, required);
  const removed = Object.keys(values).filter((path) => !Object.hasOwn(kept, path));
  const $unset = Object.fromEntries(removed.map((path) => [path, ""]));
  return removed.length > 0 ? { $set: kept, $unset } : { $set: kept };
}

/** The same as a pipeline, for names with a dot or a dollar sign, which a path cannot reach. */
function _assignByName(values: object, required: string[]): any[] {
  const kept = _compact(values, required);
  let document: unknown = "$$ROOT";
  for (const name of Object.keys(values)) {
    const value = Object.hasOwn(kept, name) ? { $literal: kept[name] } : "$$REMOVE";
    document = { $setField: { field: { $literal: name }, input: document, value } };
  }
  return [{ $replaceWith: document }];
}

/** The ids that occur equally often, together. */
function _tallies(values: any[]): any[] {
  const groups = [..._grouped(values).values()];
  return [...new Set(groups.map((group) => group.length))].map((times) => ({
    times,
    ids: groups.filter((group) => group.length === times).map((group) => group[0]),
  }));
}

/** The ids that were not yet followed, which ends the walk where links form a ring. */
function _unseen(seen: Record<string, boolean>, relationship: string, ids: any[]): any[] {
  const mark = (value: unknown) => `${relationship}\n${_key(value)}`;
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
async function _lock(collection: Collection<any>, where: any, session: _Session) {
  const changes: any[] = [{ $set: { __lock: true } }, { $unset: { __lock: "" } }];
  const requests = changes.map((update) => ({ updateMany: { filter: where, update } }));
  const done = await collection.bulkWrite(requests, { session });
  return { matchedCount: done.matchedCount / 2 };
}

/** Several updates in one request. With `lacking`, each must find a document. */
async function _updateEach(
  collection: Collection<any>,
  updates: any[],
  lacking: string | null,
  session: _Session,
): Promise<void> {
  const requests = _withLongs(updates).map((one: any) =>
    one.upsert ? { updateOne: one } : { updateMany: one },
  );
  const done = requests.length > 0 ? await collection.bulkWrite(requests, { session }) : null;
  if (lacking && (done?.matchedCount ?? 0) < requests.length) {
    throw new Error(lacking);
  }
}

/** Whether it stored the document, having found none to change. */
async function _upsert(
  collection: Collection<any>,
  where: any,
  update: any,
  document: object,
  session: _Session,
): Promise<boolean> {
  const changed = Object.values(update).flatMap((names: any) => Object.keys(names));
  const rest = Object.entries(document).filter(([name]) => !changed.includes(name));
  const either = _withLongs({ ...update, $setOnInsert: Object.fromEntries(rest) });
  try {
    const done = await collection.updateOne(_withLongs(where), either, { upsert: true, session });
    return done.matchedCount === 0;
  } catch (error: any) {
    // Another caller may just have created it. In a transaction, that is a conflict instead.
    if (error.code !== 11000 || session?.inTransaction()) {
      throw error;
    }
    if ((await collection.updateOne(where, _withLongs(update), { session })).matchedCount === 0) {
      throw error;
    }
    return false;
  }
}

/** The sorted values of the page's last record; null unless there is one past the page. */
function _nextCursor(places: any[], size: number): string | null {
  if (places.length <= size) {
    return null;
  }
  const text = BSON.EJSON.stringify(places[size - 1], { relaxed: false });
  // As ASCII, since Buffer would need Node's own types installed.
  const escape = (unit: string) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  const bytes = Array.from(text.replace(/[^ -~]/g, escape), (letter) => letter.charCodeAt(0));
  const base64 = new Binary(bytes).toString("base64");
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function _readCursor(cursor: string | null | undefined, length: number): any[] {
  if (cursor == null) {
    return [];
  }
  let values: unknown;
  try {
    const base64 = cursor.replaceAll("-", "+").replaceAll("_", "/");
    values = _fromJson(Binary.createFromBase64(base64).toString("utf8"));
  } catch {
    values = null;
  }
  if (!Array.isArray(values) || values.length !== length) {
    throw new Error("That is not a cursor of this read.");
  }
  return values;
}

/** A comparison with one of the cursor's values, in the order of a sort: null comes first. */
function _past(cursor: any[], position: number, sign: string): any {
  if (cursor.length === 0) {
    return sign === "$eq" || position > 0 ? { $in: [] } : { $nin: [] };
  }
  const value = cursor[position];
  if (value == null) {
    const others: any = { $gt: { $ne: null }, $gte: { $nin: [] }, $lt: { $in: [] } };
    return others[sign] ?? { $eq: null };
  }
  const opposites: any = { $lt: "$gte", $lte: "$gt" };
  return opposites[sign] ? { $not: { [opposites[sign]]: value } } : { [sign]: value };
}

/** Writes what is read, and again if another caller changed it in the meantime. */
async function _settle(
  read: () => Promise<any[]>,
  write: (found: any[]) => Promise<unknown>,
): Promise<void> {
  let written: string | null = null;
  let found = await read();
  while (BSON.EJSON.stringify(found) !== written) {
    await write(found);
    written = BSON.EJSON.stringify(found);
    found = await read();
  }
}

/** The collection's writes, made one document at a time, each naming its whole shard key. */
function _byShardKey(collection: Collection<any>, key: string[], session: _Session) {
  async function each(where: any, limit: number, write: (one: any) => Promise<any>) {
    const projection = Object.fromEntries(key.map((path) => [path, 1]));
    const written: any[] = [];
    for (const first of await collection.find(where, { projection, limit, session }).toArray()) {
      const mine: any = { $and: [where], _id: { $eq: first._id } };
      let found: any = first;
      let tried: string | undefined;
      // Another caller may change the key between the look and the write.
      while (found && BSON.EJSON.stringify(found) !== tried) {
        const named = key.map((path) => [path, { $eq: _first(_values(found, ...path.split("."))) }]);
        const before = await write({ ...mine, ...Object.fromEntries(named) });
        if (before) {
          written.push(before);
          break;
        }
        tried = BSON.EJSON.stringify(found);
        found = await collection.findOne(mine, { projection, session });
      }
    }
    return written;
  }
  const onlyId = { projection: { _id: 1 } };
  const update = (where: any, limit: number, change: any, options?: object) =>
    each(where, limit, (one) => collection.findOneAndUpdate(one, change, { ...options, session }));
  const remove = (where: any, options?: object) =>
    each(where, 1, (one) => collection.findOneAndDelete(one, { ...options, session }));
  const counted = (limit: number) => async (where: any, change: any, options?: object) => ({
    matchedCount: (await update(where, limit, change, { ...options, ...onlyId })).length,
  });
  return {
    updateOne: counted(1),
    updateMany: counted(0),
    deleteOne: async (where: any) => ({ deletedCount: (await remove(where, onlyId)).length }),
    findOneAndUpdate: async (where: any, change: any, options?: object) =>
      _first(await update(where, 1, change, options)),
    findOneAndDelete: async (where: any, options?: object) => _first(await remove(where, options)),
  };
}
