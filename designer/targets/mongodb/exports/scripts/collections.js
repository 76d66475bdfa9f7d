const GRANULARITIES = ["seconds", "minutes", "hours"];
const KINDS = { collection: "a plain collection", timeseries: "a time series", view: "a view" };
const MOVE_IT = "Give the collection a new name in the design, and copy the documents over.";

function planCollection(plan, existing, { options, indexes, shardKey }) {
  const type = options.timeseries ? "timeseries" : "collection";
  if (!existing) {
    plan.add("Create the collection.", () => db.createCollection(plan.name, options));
  } else if (existing.type !== type) {
    const [today, wanted] = [KINDS[existing.type], KINDS[type]];
    const stay = existing.type === "view" ? "" : ` Or make it ${today} in the design.`;
    plan.obstacles.push(`It is ${today}, and cannot become ${wanted}. ${MOVE_IT}${stay}`);
    return;
  } else if (options.timeseries) {
    planTimeSeries(plan, existing.options, options);
  } else {
    planValidator(plan, existing.options, options.validator);
    reportOwnLimits(plan, existing.options);
  }
  const keyToday = existing && storedShardKey(plan, type);
  const others = planIndexes(plan, existing, indexes, Boolean(keyToday));
  const { metaField, timeField } = options.timeseries ?? {};
  const isBuiltIn = ({ key }) =>
    (shardKey && sameKey(key, shardKey)) || same(pathsOf(key), [metaField, timeField]);
  reportOtherIndexes(
    plan,
    others.filter((index) => !isBuiltIn(index)),
  );
  if (shardKey) planSharding(plan, existing, { options, shardKey, keyToday, others });
}

/** Settings that a design cannot hold, and under which documents go. */
function reportOwnLimits(plan, { capped, expireAfterSeconds }) {
  if (capped) plan.notes.push("It stays capped, so new documents push out the oldest.");
  if (expireAfterSeconds !== undefined) {
    plan.notes.push(`It still deletes documents ${expireAfterSeconds} seconds after their _id.`);
  }
}

/** The design decides the $jsonSchema. Rules beside it, such as $expr, are somebody's own. */
function planValidator(plan, stored, validator) {
  const { $jsonSchema: schema, ...ownRules } = stored.validator ?? {};
  const isEnforced = stored.validationLevel !== "off" && stored.validationAction !== "warn";
  if (!isEnforced) plan.notes.push("Its validator is set to refuse nothing, and stays so.");
  if (Object.keys(ownRules).length > 0) {
    plan.notes.push(`The rule ${EJSON.stringify(ownRules)} is not in the design, and is kept.`);
  }
  if (same(schema, validator.$jsonSchema)) return;
  if (schema && schema.title !== validator.$jsonSchema.title) {
    plan.notes.push(`In case you need it back, today's $jsonSchema is ${EJSON.stringify(schema)}`);
  }
  const failing = matching(plan.collection, { $nor: [validator] });
  if (failing) {
    const fields = faultyFields(plan.collection, failing.id, validator.$jsonSchema);
    const isStrict = isEnforced && stored.validationLevel !== "moderate";
    const effect = isStrict ? ", so that updates to them are refused" : "";
    plan.harms.push(
      `${failing.text} would fail the new validator${effect}.` +
        `${fields.length > 0 ? ` In that one, see ${fields.join(", ")}.` : ""} Change the ` +
        "documents first, with bypassDocumentValidation if the present validator is in the way. " +
        `find({ $nor: [VALIDATOR] }) lists them, with validators/${plan.name}.json as VALIDATOR.`,
    );
  }
  const what = `${schema ? "Replace" : "Add"} the validator.`;
  const change = { collMod: plan.name, validator: { ...ownRules, ...validator } };
  plan.add(what, () => db.runCommand(change));
}

/** The top-level fields of one document that are missing, unknown or wrong. */
function faultyFields(collection, id, schema) {
  const { properties, required = [], patternProperties = {}, additionalProperties } = schema;
  if (!properties) return [];
  const [filter, onlyId] = [{ _id: { $eq: id } }, { _id: 1 }];
  // Only its names are fetched: mongosh cannot read every value, such as text that is not UTF-8.
  const names = { $map: { input: { $objectToArray: "$$ROOT" }, in: "$$this.k" } };
  const [document] = collection.aggregate([{ $match: filter }, { $project: { names } }]).toArray();
  if (!document) return [];
  const faulty = required.filter((name) => !document.names.includes(name));
  const patterns = Object.keys(patternProperties).map((pattern) => new RegExp(pattern));
  for (const name of document.names) {
    if (Object.hasOwn(properties, name)) {
      const $jsonSchema = { properties: { [name]: properties[name] } };
      if (!collection.findOne({ ...filter, $jsonSchema }, onlyId)) faulty.push(name);
    } else if (additionalProperties === false && !patterns.some((one) => one.test(name))) {
      faulty.push(name);
    }
  }
  return faulty.slice(0, 10);
}

function planTimeSeries(plan, stored, { timeseries, expireAfterSeconds }) {
  const { timeField, metaField, granularity } = stored.timeseries;
  if (timeField !== timeseries.timeField || metaField !== timeseries.metaField) {
    plan.obstacles.push(`Its time and meta fields are ${timeField} and ${metaField}. ${MOVE_IT}`);
    return;
  }
  // A granularity can only get coarser, and a series with bucket sizes of its own has none.
  const rank = (name) => GRANULARITIES.indexOf(name);
  if (granularity && rank(granularity) < rank(timeseries.granularity)) {
    const change = { collMod: plan.name, timeseries: { granularity: timeseries.granularity } };
    plan.add(`Set the granularity to ${timeseries.granularity}.`, () => db.runCommand(change));
  }
  if (Number(stored.expireAfterSeconds ?? -1) === (expireAfterSeconds ?? -1)) return;
  const key = { [timeField]: 1 };
  checkExpiry(plan, { key, expireAfterSeconds }, [{ ...stored, key }]);
  if (expireAfterSeconds === undefined) {
    const found = matching(plan.collection, {});
    const all = found ? found.text : "its documents";
    plan.harms.push(`The time to live would end, and ${all} never expire. Put it in the design.`);
  }
  const change = { collMod: plan.name, expireAfterSeconds: expireAfterSeconds ?? "off" };
  plan.add("Change the time to live.", () => db.runCommand(change));
}

function changeExpiry(plan, old, index) {
  if (!expires(index)) return rebuildIndex(plan, old, index);
  const change = { name: old.name, expireAfterSeconds: index.expireAfterSeconds };
  return db.runCommand({ collMod: plan.name, index: change });
}

function uniqueObstacle(plan, index) {
  const key = storedShardKey(plan, "collection");
  if (key && !startsWith(index, key)) {
    return `it does not start with the collection's shard key, ${EJSON.stringify(key)}.`;
  }
  return duplicatesObstacle(plan.collection, index);
}

const isMongos = () => db.hello().msg === "isdbgrid";

function startsWith(index, key) {
  return same(pathsOf(index.key).slice(0, pathsOf(key).length), pathsOf(key));
}

function storedShardKey(plan, type) {
  if (!isMongos()) return null;
  const name = type === "timeseries" ? `system.buckets.${plan.name}` : plan.name;
  const filter = { _id: `${db.getName()}.${name}`, unsplittable: { $ne: true } };
  try {
    const entry = db.getSiblingDB("config").getCollection("collections").findOne(filter);
    return entry && entry.key;
  } catch (error) {
    // Then the server itself refuses a step that goes against the shard key.
    if (error.codeName === "Unauthorized") return null;
    throw error;
  }
}

function planSharding(plan, existing, { options, shardKey, keyToday, others }) {
  if (!isMongos()) {
    plan.notes.push("Not sharded, because this server is not a mongos.");
    return;
  }
  if (keyToday) {
    // The catalog names a time series' key by the fields of its buckets.
    const values = (key) => entriesOf(key).map(([, value]) => value);
    const fits = options.timeseries
      ? same(values(keyToday), values(shardKey))
      : sameKey(keyToday, shardKey);
    if (fits) return;
    plan.obstacles.push(
      `It is sharded by ${EJSON.stringify(keyToday)}. Give the design that shard key, or change ` +
        "it with reshardCollection.",
    );
    return;
  }
  const blocking = others.find((index) => index.unique && !startsWith(index, shardKey));
  if (blocking) {
    plan.obstacles.push(
      `It cannot be sharded: the unique index ${blocking.name} does not start with the shard key. ` +
        "Drop that index, or choose another key.",
    );
    return;
  }
  // This comes after the indexes: a sharded collection takes fewer changes to them.
  plan.add("Shard the collection.", () => {
    const collation = existing && existing.options.collation ? { collation: { locale: "simple" } } : {};
    // Sharding builds the key's index by itself only on an empty collection.
    const isHashed = entriesOf(shardKey).some(([, value]) => value === "hashed");
    if (isHashed && !options.timeseries) plan.collection.createIndex(shardKey, collation);
    const name = plan.collection.getFullName();
    db.adminCommand({ shardCollection: name, key: shardKey, ...collation });
  });
}
