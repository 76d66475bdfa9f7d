const isSharded = db.hello().msg === "isdbgrid";

/** Creates a collection, or gives an existing one today's validator. Its documents stay. */
function ensureCollection(name, options, shardKey) {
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
  if (shardKey && isSharded) {
    attempt(`${name}, shard key`, () => {
      // Sharding builds the key's index by itself only on an empty collection.
      const collection = db.getCollection(name);
      const isIndexed = collection.getIndexes().some((index) => same(index.key, shardKey));
      const isHashed = Object.values(shardKey).includes("hashed");
      if (isHashed && !isIndexed && !options.timeseries) collection.createIndex(shardKey);
      db.adminCommand({ shardCollection: `${db.getName()}.${name}`, key: shardKey });
    });
  } else if (shardKey) {
    print("  Not sharded, because this server is not a mongos.");
  }
}
