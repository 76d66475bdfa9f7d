const problems = [];

/** Runs one step. If it fails, the others still run, and the script fails at its end. */
function attempt(what, step) {
  try {
    step();
  } catch (error) {
    problems.push(`${what}: ${error.message}`);
  }
}

const same = (a, b) => EJSON.stringify(a ?? null) === EJSON.stringify(b ?? null);

function createIndex(collection, key, options) {
  db.runCommand({ createIndexes: collection.getName(), indexes: [{ key, ...options }] });
}

/** Creates an index, or rebuilds it if its options have changed. Returns the name that it has. */
function ensureIndex(collection, { key, ...options }) {
  try {
    createIndex(collection, key, options);
    return options.name;
  } catch (error) {
    if (!["IndexOptionsConflict", "IndexKeySpecsConflict"].includes(error.codeName)) throw error;
    const existing = collection.getIndexes();
    const twin = existing.find(
      (index) =>
        same(index.key, key) &&
        Boolean(index.unique) === Boolean(options.unique) &&
        same(index.partialFilterExpression, options.partialFilterExpression),
    );
    if (twin && same(twin.expireAfterSeconds, options.expireAfterSeconds)) return twin.name;
    const outdated = twin ?? existing.find((index) => index.name === options.name);
    if (!outdated) throw error;
    replaceIndex(collection, outdated, key, options);
    return options.name;
  }
}

/** If the data does not allow the new index, the old one is put back. */
function replaceIndex(collection, { key: oldKey, v, ns, ...oldOptions }, key, options) {
  collection.dropIndex(oldOptions.name);
  try {
    createIndex(collection, key, options);
  } catch (error) {
    createIndex(collection, oldKey, oldOptions);
    throw error;
  }
}

/** An index that the design does not ask for may be somebody's own, so it is only reported. */
function reportOtherIndexes(collection, wanted, shardKey) {
  for (const index of collection.getIndexes()) {
    if (wanted.includes(index.name) || same(index.key, shardKey)) continue;
    const effects = [
      index.unique ? " It still refuses duplicates." : "",
      "expireAfterSeconds" in index ? " It still deletes old documents." : "",
    ];
    print(`  The index ${index.name} is not in the design, and was kept.${effects.join("")}`);
  }
}

function setUp(name, { options = {}, indexes = [], shardKey }) {
  print(`Setting up ${name}`);
  const ensureIndexes = () => {
    const collection = db.getCollection(name);
    const wanted = ["_id_"];
    const { metaField, timeField } = options.timeseries ?? {};
    if (metaField) wanted.push(`${metaField}_1_${timeField}_1`);
    for (const index of indexes) {
      attempt(`${name}, index ${index.name}`, () => wanted.push(ensureIndex(collection, index)));
    }
    reportOtherIndexes(collection, wanted, shardKey);
  };
  attempt(name, () => ensureCollection(name, options, shardKey, ensureIndexes));
}
