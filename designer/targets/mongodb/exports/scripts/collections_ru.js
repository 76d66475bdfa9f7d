/** The answer to one of Azure's own commands; null on a plain MongoDB, as used in development. */
function askAzure(customAction, plan, options = {}) {
  try {
    // Returned at once, mongosh would raise its error outside this block.
    const answer = db.runCommand({ customAction, collection: plan.name, ...options });
    return answer;
  } catch (error) {
    if (error.codeName === "CommandNotFound") return null;
    throw error;
  }
}

function planCollection(plan, existing, { indexes, shardKey, throughput }) {
  const [key] = shardKey ? pathsOf(shardKey) : [];
  if (!existing) {
    const unique = indexes.filter((index) => index.unique);
    // A serverless account refuses a throughput, and a database may have one to share.
    const offer = process.env.NESTWISE_NO_THROUGHPUT === "1" ? undefined : throughput;
    const parts = [offer && `${offer} RU/s`, ...unique.map((index) => `the index ${index.name}`)];
    const what = ["Create the collection", ...parts.filter(Boolean)].join(", with ");
    plan.add(`${what}.`, () => createCollection(plan, key, offer, unique));
    const rest = indexes.filter((index) => !index.unique);
    planIndexes(plan, null, rest, false);
    return;
  }
  const stored = askAzure("GetCollection", plan);
  const [keyToday] = Object.keys(stored?.shardKeyDefinition ?? {});
  if (stored && key && key !== keyToday) {
    plan.obstacles.push(
      `It is ${keyToday ? `sharded by ${keyToday}` : "not sharded"}, and that cannot change to ` +
        `${key}. Give the collection a new name in the design, and copy the documents over.`,
    );
    return;
  }
  if (stored?.provisionedThroughput < throughput && !stored.autoScaleSettings) {
    const today = stored.provisionedThroughput;
    plan.notes.push(`It keeps its ${today} RU/s. The workload is estimated to need ${throughput}.`);
  }
  reportOtherIndexes(plan, planIndexes(plan, existing, indexes, false));
}

/** With continuous backup, an account takes unique indexes only along with their collection. */
function createCollection(plan, shardKey, offerThroughput, unique) {
  const options = {
    ...(shardKey ? { shardKey } : {}),
    ...(offerThroughput ? { offerThroughput } : {}),
    ...(unique.length > 0 ? { indexes: [{ key: { _id: 1 }, name: "_id_1" }, ...unique] } : {}),
  };
  if (askAzure("CreateCollection", plan, options)) return;
  db.createCollection(plan.name);
  for (const index of unique) createIndex(plan, index);
}

function changeExpiry(plan, old, index) {
  // Dropped, a unique index could not be built again, nor put back.
  const obstacle = index.unique && uniqueObstacle(plan, index);
  if (obstacle) throw new Error(`It would have to be built anew: ${obstacle}`);
  rebuildIndex(plan, old, index);
}

function uniqueObstacle(plan, index) {
  if (!askAzure("GetCollection", plan)) return duplicatesObstacle(plan.collection, index);
  const found = matching(plan.collection, {});
  return (
    found &&
    `Azure builds one only on an empty collection, and this has ${found.text}. Give the ` +
      "collection a new name in the design, and copy the documents over."
  );
}
