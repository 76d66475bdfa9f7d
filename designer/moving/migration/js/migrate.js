// What migrate.js does.

/** The unique index, but only for the documents that have these of its paths. */
function whileMigrating({ v, ns, sparse, ...index }, paths) {
  const filter = index.partialFilterExpression ?? {};
  const open = paths.filter((path) => !filterOf(index).some(([tested]) => tested === path));
  if (!index.unique || open.length === 0) return null;
  const present = Object.fromEntries(open.map((path) => [path, { $exists: true }]));
  return {
    ...index,
    name: index.name + MEANWHILE,
    partialFilterExpression: { ...filter, ...present },
  };
}

/** Adds only the indexes that delete nothing and replace none. finish.js sees to the others. */
function planEarlyIndexes(plan, existing, { indexes = [] }, { onlyNew, onlyOld, late }) {
  const stored = storedIndexes(plan.name);
  // Two documents that both lack a field count as duplicates, and each code leaves out the other's.
  for (const old of stored.filter((index) => !isOptionalKey(index))) {
    const relaxed = whileMigrating(old, pathsOf(old.key).filter(isUnder(onlyOld)));
    if (!relaxed) continue;
    plan.add(`Let the unique index ${old.name} pass over documents without the old fields.`, () => {
      createIndex(plan, relaxed);
      write(() => plan.collection.dropIndex(old.name));
    });
  }
  const collation = existing?.options?.collation;
  for (const index of indexes) {
    const paths = pathsOf(index.key);
    const early = whileMigrating(index, paths.filter(isUnder(onlyNew))) ?? index;
    const isThere = stored.some((old) =>
      [index, early].some((one) => isTwin(old, one, collation) || isForerunner(old, one)),
    );
    if (isThere || expires(index) || paths.some(isUnder(late))) continue;
    const name = freeName(early.name, new Set(stored.map((old) => old.name)));
    plan.add(`Create the index ${name}.`, () => createIndex(plan, { ...early, name }));
  }
  for (const old of stored.filter((index) => isRetired(plan.name, index))) {
    if (expires(old))
      plan.notes.push(`The index ${old.name} deletes old documents until finish.js.`);
    if (old.unique && !pathsOf(old.key).some(isUnder(onlyOld))) {
      plan.notes.push(`The index ${old.name} refuses duplicates until finish.js.`);
    }
  }
}

function planMeantime(collection) {
  const { name, fate, late } = collection;
  if (late) return;
  const [plan, existing, meantime] = [planOf(name), storedInfo(name), MEANTIME.get(name) ?? {}];
  const wanted = fate === "dropped" ? undefined : SETUP.get(name);
  const validator = WIDENED.get(name);
  const stored = existing?.options?.validator ?? {};
  if (!existing && wanted) {
    plan.add("Create the collection.", () =>
      db.createCollection(name, { ...wanted.options, ...(validator ? { validator } : {}) }),
    );
  } else if (validator && stored.$jsonSchema && !same(stored.$jsonSchema, validator.$jsonSchema)) {
    if (stored.$jsonSchema.title !== validator.$jsonSchema.title) {
      plan.notes.push(
        `In case you need it back, today's $jsonSchema is ${EJSON.stringify(stored.$jsonSchema)}`,
      );
    }
    plan.add("Widen the validator to take both shapes.", () => amendValidator(name, validator));
  }
  if (stored[CLOSED])
    plan.add("Open it to the old code again.", () => amendValidator(name, { [CLOSED]: null }));
  if (!wanted) return;
  planEarlyIndexes(plan, existing, wanted, meantime);
  if (earlyShardKey(collection)) {
    const keyToday = existing && storedShardKey(plan, existing.type);
    planSharding(plan, existing, {
      options: wanted.options ?? {},
      shardKey: wanted.shardKey,
      keyToday,
      others: [],
    });
  }
}

/** Before the first run: whether this is a database of the old design. */
function checkDatabase() {
  const old = MIGRATION.collections.filter(({ fate }) => fate !== "new").map(({ name }) => name);
  const lacking = old.filter((name) => !storedInfo(name));
  if (lacking.length > 0 && (lacking.length === old.length || !GOES_AHEAD)) {
    refuse(
      `The database ${db.getName()} has no ${lacking.join(" and no ")}, so it does not follow the old design.`,
      "Name the database in the URI, and run earlier migrations first. An empty database needs only setup.js." +
        (lacking.length < old.length
          ? " If nothing was ever stored there, set NESTWISE_FORCE=1."
          : ""),
    );
  }
  const replaced = new Set(old);
  for (const { name } of MIGRATION.collections.filter(
    (one) => one.fate === "new" && !replaced.has(one.name),
  )) {
    if (GOES_AHEAD || !db.getCollection(name).findOne({}, { _id: 1 })) continue;
    refuse(
      `The collection ${name} is new in the design, but already holds documents.`,
      "Rename or drop it. To take them for the new code's, set NESTWISE_FORCE=1.",
    );
  }
}

const sayDone = () => print(`${db.getName()} already has the new shape. Nothing was changed.`);

function migrate() {
  // A finished migration leaves no trace but the new validators, if they differ from the old.
  let seemsDone = false;
  const look = () => {
    if (run.state.migration) return true;
    seemsDone = MIGRATION.isEvident && isSetUpAsNew();
    const isReplacing =
      MIGRATION.pauses || MIGRATION.collections.some(({ fate }) => fate === "dropped");
    if (seemsDone && isReplacing) return sayDone();
    if (!seemsDone) checkDatabase();
    return true;
  };
  const work = () => {
    if (run.state.isFinishing) refuse("finish.js has begun to remove the old shape. Run it again.");
    checkIdentities();
    if (run.state.pending && IS_DRY_RUN)
      return print("A run was cut short, and must be repeated first. Nothing was changed.");
    if (run.state.pending) {
      print("Completing the run that was cut short.");
      carryOut();
    }
    survey({ asksForLag: seemsDone || IS_DRY_RUN });
    if (seemsDone && listed("lags").length === 0) return sayDone();
    MIGRATION.collections.forEach((collection) => planMeantime(collection));
    for (const { name, steps, notes, lags } of plans) {
      const lines = [...steps.map(({ what }) => what), ...lags, ...notes];
      if (lines.length > 0) print([`${name}:`, ...lines].join("\n  "));
    }
    refuseIfUnsafe();
    if (IS_DRY_RUN)
      return print([...listed("conflicts"), "This was a dry run. Nothing was changed."].join("\n"));
    write(() => remember({ migration: MIGRATION.id, about: MIGRATION.about }));
    runPlans();
    commit({ collections: storedIdentities() });
    carryOut();
    if (listed("conflicts").length > 0)
      print(["finish.js will refuse these:", ...listed("conflicts"), RESOLVING].join("\n"));
    print([`${db.getName()} has the new shape beside the old one.`, ...MIGRATION.next].join("\n"));
  };
  running({ isFinishing: false, look, work });
}
