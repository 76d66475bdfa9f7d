const entriesOf = (key) => (key instanceof Map ? [...key] : Object.entries(key));
const pathsOf = (key) => entriesOf(key).map(([path]) => path);
const expires = (index) => index.expireAfterSeconds !== undefined;

function sameKey(a, b) {
  // The server gives a name such as "2024" its place, which a JavaScript object then forgets.
  const plain = (key) => Object.fromEntries(entriesOf(key));
  return same(plain(a), plain(b));
}

/** Whether MongoDB takes the two for one index, whatever their names and expiry. */
function isTwin(old, index, collation) {
  return (
    sameKey(old.key, index.key) &&
    Boolean(old.unique) === Boolean(index.unique) &&
    same(old.partialFilterExpression, index.partialFilterExpression) &&
    same(old.collation, collation) &&
    !old.sparse
  );
}

function createIndex(plan, index) {
  db.runCommand({ createIndexes: plan.name, indexes: [index] });
}

/** The filter, less the tests that a unique key is there: those follow what the design requires. */
function ownFilter({ key, unique, partialFilterExpression = {} }) {
  const isPresence = ([path, test]) =>
    unique && pathsOf(key).includes(path) && (test?.$exists === true || test?.$type !== undefined);
  return Object.entries(partialFilterExpression).filter((entry) => !isPresence(entry));
}

/** What the database would stop doing if `index` took the place of `old`. */
function losses(old, index, collation) {
  const isRefiltered = !same(ownFilter(old), ownFilter(index));
  return [
    old.unique && !index.unique && "no longer refuse duplicates",
    isRefiltered && (ownFilter(old).length > 0 ? "lose its partial filter" : "cover fewer documents"),
    old.sparse && "no longer be sparse",
    !same(old.collation, collation) && "lose its collation",
    expires(old) && !expires(index) && "no longer expire documents",
  ].filter(Boolean);
}

/** The documents that a TTL index is about to delete. */
function expiredBy({ key, expireAfterSeconds, partialFilterExpression = {} }) {
  // MongoDB looks for expired documents once a minute.
  const nextLook = new Date(db.hello().localTime ?? Date.now()).getTime() + 60_000;
  const cutoff = new Date(nextLook - expireAfterSeconds * 1000);
  const [path] = pathsOf(key);
  // Azure's time of the last write cannot be read, so any document may be too old.
  return { $and: [path === "_ts" ? {} : { [path]: { $lte: cutoff } }, partialFilterExpression] };
}

function checkExpiry(plan, index, old) {
  const wasAsShort = old && expires(old) && old.expireAfterSeconds <= index.expireAfterSeconds;
  if (!expires(index)) return;
  if (wasAsShort && same(old.partialFilterExpression, index.partialFilterExpression)) return;
  const doomed = matching(plan.collection, expiredBy(index));
  if (!doomed) return;
  plan.harms.push(
    `A time to live of ${index.expireAfterSeconds} seconds on ${pathsOf(index.key)[0]} would ` +
      `delete ${doomed.text}. Copy them elsewhere first, or change the design's time to live.`,
  );
}

/** The documents that share a key of a unique index, as a phrase; null if there is none. */
function duplicates(collection, index) {
  const paths = pathsOf(index.key);
  // Any step of a path may be an array, each of whose elements is a key.
  const steps = paths.flatMap((path) =>
    path.split(".").map((_, end, names) => names.slice(0, end + 1).join(".")),
  );
  const values = paths.map((path) => ({ $ifNull: [`$${path}`, null] }));
  const pipeline = [
    { $match: index.partialFilterExpression ?? {} },
    ...[...new Set(steps)].map((path) => ({
      $unwind: { path: `$${path}`, preserveNullAndEmptyArrays: true },
    })),
    { $group: { _id: { values, id: "$_id" } } },
    { $group: { _id: "$_id.values", id: { $first: "$_id.id" }, count: { $sum: 1 } } },
    { $match: { count: { $gt: 1 } } },
    { $group: { _id: null, id: { $first: "$id" }, count: { $sum: "$count" } } },
  ];
  const [found] = collection.aggregate(pipeline, { allowDiskUse: true }).toArray();
  return found ? describe(found.count, found.id) : null;
}

function freeName(name, taken) {
  let free = name;
  for (let number = 2; taken.has(free); number += 1) free = `${name}_${number}`;
  taken.add(free);
  return free;
}

/** If the new index cannot be built, the old one is put back. */
function rebuildIndex(plan, { v, ns, ...old }, index) {
  plan.collection.dropIndex(old.name);
  try {
    createIndex(plan, index);
  } catch (error) {
    createIndex(plan, old);
    throw error;
  }
}

function planReplacement(plan, old, index, { collation, taken, isSharded }) {
  const lost = losses(old, index, collation);
  if (lost.length > 0) {
    const covered = matching(plan.collection, old.partialFilterExpression ?? {});
    const beside = isTwin(old, index, collation) ? "" : ", or build it again under another name";
    plan.harms.push(
      `The index ${old.name} would ${lost.join(", and ")}. It covers ` +
        `${covered?.text ?? "no document yet"}. To keep it, put its rule in the design${beside}.`,
    );
  }
  const replace = `Replace the index ${old.name}.`;
  if (isTwin(old, index, collation)) {
    plan.add(`Change the expiry of the index ${old.name}.`, () => changeExpiry(plan, old, index));
  } else if ((old.unique && index.unique) || isSharded) {
    // The new one comes first, so that no moment passes without the rule or the shard key's index.
    const name = freeName(index.name, taken);
    plan.add(replace, () => {
      createIndex(plan, { ...index, name });
      plan.collection.dropIndex(old.name);
    });
  } else {
    plan.add(replace, () => rebuildIndex(plan, old, index));
  }
}

/** Plans the design's indexes, and returns the others, which stay: they may be somebody's own. */
function planIndexes(plan, existing, indexes, isSharded) {
  const stored = existing ? plan.collection.getIndexes() : [];
  const collation = existing && existing.options && existing.options.collation;
  const taken = new Set(stored.map((old) => old.name));
  const twins = indexes.map((index) => stored.find((old) => isTwin(old, index, collation)));
  let others = stored.filter((old) => !twins.includes(old) && !same(pathsOf(old.key), ["_id"]));
  for (const [position, index] of indexes.entries()) {
    const twin = twins[position];
    if (twin?.hidden) plan.notes.push(`The index ${twin.name} is hidden, so no query uses it.`);
    if (twin && same(twin.expireAfterSeconds, index.expireAfterSeconds)) continue;
    const old = twin ?? others.find((one) => one.name === index.name && sameKey(one.key, index.key));
    const obstacle = existing && index.unique && !twin && uniqueObstacle(plan, index);
    if (obstacle) {
      plan.obstacles.push(`The unique index ${index.name} cannot be built: ${obstacle}`);
      continue;
    }
    if (existing) checkExpiry(plan, index, old);
    if (old) {
      others = others.filter((one) => one !== old);
      planReplacement(plan, old, index, { collation, taken, isSharded });
    } else {
      const name = freeName(index.name, taken);
      plan.add(`Create the index ${name}.`, () => createIndex(plan, { ...index, name }));
    }
  }
  return others;
}

function reportOtherIndexes(plan, others) {
  for (const index of others) {
    const effects = [
      index.unique ? " It still refuses duplicates." : "",
      expires(index) ? " It still deletes old documents." : "",
    ];
    plan.notes.push(`The index ${index.name} is not in the design, and is kept.${effects.join("")}`);
  }
}
