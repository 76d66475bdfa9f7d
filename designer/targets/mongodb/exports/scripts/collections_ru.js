/** Creates a collection if it is missing. Its shard key cannot be set or changed afterwards. */
function ensureCollection(name, options, shardKey, ensureIndexes) {
  if (db.getCollectionInfos({ name }).length === 0) createCollection(name, shardKey);
  ensureIndexes();
}

function createCollection(name, shardKey) {
  const sharding = shardKey ? { shardKey: Object.keys(shardKey)[0] } : {};
  try {
    db.runCommand({ customAction: "CreateCollection", collection: name, ...sharding });
  } catch (error) {
    // A plain MongoDB, as used in development, does not have Azure's commands.
    if (error.codeName !== "CommandNotFound") throw error;
    db.createCollection(name);
  }
}
