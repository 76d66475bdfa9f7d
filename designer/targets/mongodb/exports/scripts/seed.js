const fs = require("node:fs");
const path = require("node:path");
const { StringDecoder } = require("node:string_decoder");

const DUPLICATE_KEY = 11000;

/** Calls `use` with the lines of a file, a megabyte at a time. */
function readInBatches(file, use) {
  const descriptor = fs.openSync(file);
  const buffer = Buffer.alloc(1_000_000);
  const decoder = new StringDecoder();
  let unfinished = "";
  let size;
  do {
    size = fs.readSync(descriptor, buffer);
    const lines = (unfinished + decoder.write(buffer.subarray(0, size))).split("\n");
    unfinished = size > 0 ? lines.pop() : "";
    use(lines.filter((line) => line.trim()));
  } while (size > 0);
  fs.closeSync(descriptor);
}

/** Each number keeps its type, and a long its digits, which JavaScript's own parser would round. */
function parse(line) {
  const typed = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => {
    if (token.startsWith('"')) return token;
    if (/[.eE]/.test(token)) return `{"$numberDouble":"${token}"}`;
    const isLong = token.length > 15 && BigInt.asIntN(64, BigInt(token)) === BigInt(token);
    return isLong ? `{"$numberLong":"${token}"}` : token;
  });
  return EJSON.parse(typed, { relaxed: false });
}

/** Inserts the documents that are not there yet, and returns how many that was. */
function insertMissing(collection, documents) {
  // A time series or a sharded collection would take the same _id twice, so look first.
  const ids = documents.map((document) => document._id);
  const found = collection.find({ _id: { $in: ids } }, { _id: 1 }).toArray();
  const present = new Set(found.map((document) => idText(document._id)));
  const missing = documents.filter((document) => !present.has(idText(document._id)));
  if (missing.length === 0) return 0;
  try {
    collection.insertMany(missing, { ordered: false });
    return missing.length;
  } catch (error) {
    const refusals = [error.writeErrors ?? error].flat();
    if (refusals.some((refusal) => refusal.code !== DUPLICATE_KEY)) throw error;
    return missing.length - refusals.length;
  }
}

function idText(id) {
  return EJSON.stringify(id);
}

const existing = db.getCollectionNames();
const absent = COLLECTIONS.filter((name) => !existing.includes(name));
if (absent.length > 0) {
  throw new Error(`Run setup.js first: ${db.getName()} has no collection ${absent[0]}.`);
}

for (const name of COLLECTIONS) {
  let read = 0;
  let inserted = 0;
  readInBatches(path.join(__dirname, "samples", `${name}.jsonl`), (lines) => {
    const documents = lines.map(parse);
    read += documents.length;
    inserted += insertMissing(db.getCollection(name), documents);
  });
  print(`${name}: ${inserted} inserted, ${read - inserted} already there`);
}
