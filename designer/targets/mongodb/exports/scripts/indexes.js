const entriesOf = (key) => (key instanceof Map ? [...key] : Object.entries(key));
const pathsOf = (key) => entriesOf(key).map(([path]) => path);
const expires = (index) => index.expireAfterSeconds !== undefined;

function sameKey(a, b) {
  const direction = ([path, value]) => [path, typeof value === "string" ? value : Number(value)];
  // The server gives a name such as "2024" its place, which a JavaScript object then forgets.
  const plain = (key) => Object.fromEntries(entriesOf(key).map(direction));
  return same(plain(a), plain(b));
}

/** On one field, `sparse` is the older way to say that a unique value may be absent. */
const isOptionalKey = ({ key, unique, sparse }) => unique && sparse && pathsOf(key).length === 1;
const isSparse = (index) => index.sparse && !isOptionalKey(index);

/** The tests of an index's partial filter as [path, test], in one spelling and order. */
function filterOf(index) {
  if (isOptionalKey(index)) return [[pathsOf(index.key)[0], { $exists: true }]];
  const tests = new Map();
  const gather = ({ $and = [], ...filter }) => {
    for (const [path, test] of Object.entries(filter)) {
      const hasOperators = Object.keys(test ?? {}).some((name) => name.startsWith("$"));
      const given = Object.entries(hasOperators ? test : { $eq: test });
      tests.set(path, [...(tests.get(path) ?? []), ...given]);
    }
    $and.forEach((part) => gather(part));
  };
  gather(index.partialFilterExpression ?? {});
  const plain = ([name, operand]) => [name, name === "$exists" ? Boolean(operand) : operand];
  const byName = ([a], [b]) => (a < b ? -1 : 1);
  const spelled = ([path, test]) => [path, Object.fromEntries(test.map(plain).sort(byName))];
  return [...tests].sort(byName).map(spelled);
}

/** Whether the two do the same work, whatever their names and expiry. */
function isTwin(old, index, collation) {
  if (isText(old) || isText(index)) return isSameText(old, index);
  return (
    sameKey(old.key, index.key) &&
    Boolean(old.unique) === Boolean(index.unique) &&
    same(filterOf(old), filterOf(index)) &&
    same(old.collation, collation) &&
    !isSparse(old)
  );
}

/** The stored index that does this one's work. A TTL index does it in either direction. */
function twinOf(index, stored, collation) {
  const turned = { ...index, key: { [pathsOf(index.key)[0]]: -entriesOf(index.key)[0][1] } };
  return (
    stored.find((old) => isTwin(old, index, collation)) ??
    stored.find((old) => expires(old) && expires(index) && isTwin(old, turned, collation))
  );
}

/** Whether `old` is an earlier form of `index`, and not somebody's own on the same fields. */
function isForerunner(old, index) {
  // A collection has only one text index.
  if (isText(old) && isText(index)) return true;
  // A taken name gets a number. A time to live that is narrowed to one kind gets the kind's name.
  const isNamesake = [old.name, old.name.replace(/_\d+$/, "")].includes(index.name);
  const isNarrowed = expires(old) && expires(index) && old.name === entriesOf(old.key)[0].join("_");
  return sameKey(old.key, index.key) && (isNamesake || isNarrowed);
}

function createIndex(plan, index) {
  // A text index cannot take its collection's collation.
  const simple = isText(index) ? { collation: { locale: "simple" } } : {};
  db.runCommand({ createIndexes: plan.name, indexes: [{ ...index, ...simple }] });
}

/** The filter, less the tests that a unique key is there: those follow what the design requires. */
function ownFilter(index) {
  const isPresence = ([path, test]) =>
    index.unique &&
    pathsOf(index.key).includes(path) &&
    [["$exists"], ["$type"], ["$exists", "$type"]].some((operators) =>
      same(Object.keys(test ?? {}).sort(), operators),
    );
  return filterOf(index).filter((entry) => !isPresence(entry));
}

/** What the database would stop doing if `index` took the place of `old`. */
function losses(old, index, collation) {
  // Such an index is one of this script's own, and only makes searches quick.
  const isOnlyQuick = old.name.includes("_where_") && !old.unique && !expires(old);
  const isRefiltered = !isOnlyQuick && !same(ownFilter(old), ownFilter(index));
  const loss = ownFilter(index).length > 0 ? "get another partial filter" : "lose its partial filter";
  return [
    old.unique && !index.unique && "no longer refuse duplicates",
    isRefiltered && (ownFilter(old).length > 0 ? loss : "cover fewer documents"),
    isSparse(old) && "no longer be sparse",
    !isText(old) && !same(old.collation, collation) && "lose its collation",
    ...textLosses(old, index),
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

/** Whether `old` already deletes every document that `index` would, and no later. */
function expiresAsSoon(old, index) {
  return (
    expires(old) &&
    same(pathsOf(old.key), pathsOf(index.key)) &&
    Number(old.expireAfterSeconds) <= index.expireAfterSeconds &&
    (!old.partialFilterExpression || same(filterOf(old), filterOf(index)))
  );
}

function checkExpiry(plan, index, stored) {
  if (!expires(index) || stored.some((old) => expiresAsSoon(old, index))) return;
  const doomed = matching(plan.collection, expiredBy(index));
  if (!doomed) return;
  plan.harms.push(
    `A time to live of ${index.expireAfterSeconds} seconds on ${pathsOf(index.key)[0]} would ` +
      `delete ${doomed.text}. Copy them elsewhere first, or change the design's time to live.`,
  );
}

/** A sentence on the documents that share a key of a unique index; null if there is none. */
function duplicatesObstacle(collection, index) {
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
    { $setWindowFields: { partitionBy: { values: "$_id.values" }, output: { n: { $sum: 1 } } } },
    { $match: { n: { $gt: 1 } } },
    // A document with an array may share several keys, and counts once.
    { $group: { _id: "$_id.id" } },
    { $group: { _id: null, id: { $first: "$_id" }, count: { $sum: 1 } } },
  ];
  const [found] = collection.aggregate(pipeline, { allowDiskUse: true }).toArray();
  if (!found) return null;
  return `${describe(found.count, found.id)} would be duplicate keys. Remove or change them.`;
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

function planReplacement(plan, old, index, { collation, taken, isSharded, isItsTwin }) {
  const lost = losses(old, index, collation);
  if (lost.length > 0) {
    const covered = matching(plan.collection, old.partialFilterExpression ?? {});
    const fitsDesign =
      !isSparse(old) && !(expires(old) && ownFilter(old).length > 0) && same(old.collation, collation);
    const ways = [
      fitsDesign && "put its rule in the design",
      !isItsTwin && !isText(old) && "drop it and build it again under a name of your own",
    ];
    const wayOn = ways.filter(Boolean).join(", or ") || "take this index out of the design";
    plan.harms.push(
      `The index ${old.name} would ${lost.join(", and ")}. It covers ` +
        `${covered?.text ?? "no document yet"}. To keep it, ${wayOn}.`,
    );
  }
  const newFilter = !same(filterOf(old), filterOf(index)) && index.partialFilterExpression;
  const scope = newFilter ? ` It will cover only ${EJSON.stringify(newFilter)}.` : "";
  const pause = isText(index) ? " Text searches fail until the new one is built." : "";
  const replace = `Replace the index ${old.name}.${scope}${pause}`;
  if (isItsTwin) {
    plan.add(`Change the expiry of the index ${old.name}.`, () => changeExpiry(plan, old, index));
  } else if ((old.unique && index.unique) || (isSharded && !isText(index))) {
    // The new one comes first, so that no moment passes without the rule or the shard key's index.
    const name = freeName(index.name, taken);
    plan.add(replace, () => {
      createIndex(plan, { ...index, name });
      plan.collection.dropIndex(old.name);
    });
  } else {
    const name = taken.has(index.name) ? old.name : index.name;
    plan.add(replace, () => rebuildIndex(plan, old, { ...index, name }));
  }
}

/** Plans the design's indexes, and returns the others, which stay: they may be somebody's own. */
function planIndexes(plan, existing, indexes, isSharded) {
  const stored = existing ? plan.collection.getIndexes() : [];
  const collation = existing && existing.options && existing.options.collation;
  const taken = new Set(stored.map((old) => old.name));
  const twins = indexes.map((index) => twinOf(index, stored, collation));
  let others = stored.filter((old) => !twins.includes(old) && !same(pathsOf(old.key), ["_id"]));
  for (const [position, index] of indexes.entries()) {
    const twin = twins[position];
    if (twin?.hidden) plan.notes.push(`The index ${twin.name} is hidden, so no query uses it.`);
    if (twin && same(twin.expireAfterSeconds, index.expireAfterSeconds)) continue;
    const old = twin ?? others.find((one) => isForerunner(one, index));
    const obstacle = existing && index.unique && !twin && uniqueObstacle(plan, index);
    if (obstacle) {
      plan.obstacles.push(`The unique index ${index.name} cannot be built: ${obstacle}`);
      continue;
    }
    if (existing) checkExpiry(plan, index, stored);
    if (existing && !twin) checkPoints(plan, index);
    if (old) {
      others = others.filter((one) => one !== old);
      planReplacement(plan, old, index, { collation, taken, isSharded, isItsTwin: old === twin });
    } else {
      const name = freeName(index.name, taken);
      plan.add(`Create the index ${name}.`, () => createIndex(plan, { ...index, name }));
    }
  }
  return others;
}

function reportOtherIndexes(plan, others) {
  for (const index of others) {
    const [collection, name] = [plan.name, index.name].map((text) => JSON.stringify(text));
    const expiry =
      ` It still deletes old documents, ${index.expireAfterSeconds} seconds after their ` +
      `${pathsOf(index.key)[0]}. To stop that: db.getCollection(${collection}).dropIndex(${name})`;
    const effects = [index.unique ? " It still refuses duplicates." : "", expires(index) ? expiry : ""];
    plan.notes.push(`The index ${index.name} is not in the design, and is kept.${effects.join("")}`);
  }
}
