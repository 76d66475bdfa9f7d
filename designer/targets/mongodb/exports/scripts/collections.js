/** Creates a collection, or gives an existing one today's validator. Its documents stay. */
function ensureCollection(name, options, shardKey, ensureIndexes) {
  const [existing] = db.getCollectionInfos({ name });
  if (!existing) {
    db.createCollection(name, options);
  } else if (existing.type !== (options.timeseries ? "timeseries" : "collection")) {
    throw new Error(`it exists as a ${existing.type}, and cannot be converted in place`);
  } else if (options.timeseries) {
    db.runCommand({ collMod: name, expireAfterSeconds: options.expireAfterSeconds ?? "off" });
  } else {
    db.runCommand({ collMod: name, validator: options.validator });
  }
  // Indexes come first: once it serves the shard key, an index cannot be made unique.
  ensureIndexes();
  if (shardKey) ensureSharded(db.getCollection(name), options, shardKey);
}

function ensureSharded(collection, options, shardKey) {
  if (db.hello().msg !== "isdbgrid") {
    print("  Not sharded, because this server is not a mongos.");
    return;
  }
  // Sharding builds the key's index by itself only on an empty collection.
  const isIndexed = collection.getIndexes().some((index) => same(index.key, shardKey));
  if (!isIndexed && !options.timeseries) collection.createIndex(shardKey);
  db.adminCommand({ shardCollection: collection.getFullName(), key: shardKey });
}
