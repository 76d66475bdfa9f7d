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

/** Equal for two documents with the same values, in whatever order the server keeps the fields. */
function contentOf(document) {
  const sorted = (_, value) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.keys(value).sort().map((name) => [name, value[name]]))
      : value;
  return JSON.stringify(JSON.parse(EJSON.stringify(document)), sorted);
}

/** Calls `use` with each batch of samples, and with what is stored under their ids. */
function forSamples(name, use) {
  readInBatches(path.join(__dirname, "samples", `${name}.jsonl`), (lines) => {
    const samples = lines.map(parse);
    const ids = samples.map((sample) => sample._id);
    const found = db.getCollection(name).find({ _id: { $in: ids } });
    use(samples, new Map(found.toArray().map((document) => [idText(document._id), document])));
  });
}

/** How many samples a collection lacks, and a sentence about its other documents, if it has any. */
function survey(name) {
  const collection = db.getCollection(name);
  const seeded = new Set();
  let missing = 0;
  forSamples(name, (samples, stored) => {
    for (const sample of samples) {
      const found = stored.get(idText(sample._id));
      // A real document may have a sample's id, such as 1, so its values decide.
      if (!found) missing += 1;
      else if (contentOf(found) === contentOf(sample)) seeded.add(idText(sample._id));
    }
  });
  const others = collection.countDocuments({}) - seeded.size;
  if (others <= 0) return { missing };
  const ids = collection.find({}, { _id: 1 });
  let example;
  do example = idText(ids.next()._id);
  while (seeded.has(example) && ids.hasNext());
  ids.close();
  const documents = others === 1 ? "1 document that is" : `${others} documents that are`;
  return { missing, real: `- ${name} holds ${documents} not a sample (such as _id ${example}).` };
}

function refuseAmongRealDocuments() {
  if (COLLECTIONS.every((name) => !db.getCollection(name).findOne({}, { _id: 1 }))) return;
  const surveys = COLLECTIONS.map((name) => survey(name));
  const real = surveys.map((one) => one.real).filter(Boolean);
  if (real.length === 0 || surveys.every((one) => one.missing === 0)) return;
  const wayOn =
    "The samples are invented. Seed an empty database, or set the environment variable " +
    "NESTWISE_FORCE=1 to add them here.";
  throw new Error(["Nothing was inserted.", ...real, wayOn].join("\n"));
}

/** Returns how many were inserted. Those whose unique values are taken are left out. */
function insert(collection, documents) {
  if (documents.length === 0 || IS_DRY_RUN) return documents.length;
  try {
    collection.insertMany(documents, { ordered: false });
    return documents.length;
  } catch (error) {
    const refusals = [error.writeErrors ?? error].flat();
    if (refusals.some((refusal) => refusal.code !== DUPLICATE_KEY)) throw error;
    return documents.length - refusals.length;
  }
}

const existing = db.getCollectionNames();
const absent = COLLECTIONS.filter((name) => !existing.includes(name));
if (absent.length > 0 && !IS_DRY_RUN) {
  throw new Error(`Run setup.js first: ${db.getName()} has no collection ${absent[0]}.`);
}
if (!GOES_AHEAD) refuseAmongRealDocuments();

for (const name of COLLECTIONS) {
  let read = 0;
  let inserted = 0;
  forSamples(name, (samples, stored) => {
    // A time series or a sharded collection would take the same _id twice.
    const missing = samples.filter((sample) => !stored.has(idText(sample._id)));
    read += samples.length;
    inserted += insert(db.getCollection(name), missing);
  });
  const done = IS_DRY_RUN ? "to insert" : "inserted";
  print(`${name}: ${inserted} ${done}, ${read - inserted} already there`);
}
