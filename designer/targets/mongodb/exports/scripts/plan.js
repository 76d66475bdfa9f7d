const same = (a, b) => EJSON.stringify(a ?? null) === EJSON.stringify(b ?? null);

/** What one collection needs. Making a plan only reads. */
function newPlan(name) {
  const plan = {
    name,
    collection: db.getCollection(name),
    steps: [],
    notes: [],
    // What the steps would do to stored documents or indexes. The user may accept these.
    harms: [],
    // What the database would refuse, whoever agrees.
    obstacles: [],
    // What this server has no use for. The rest is set up without it.
    omissions: [],
    add: (what, run) => plan.steps.push({ what, run }),
  };
  return plan;
}

function describe(count, id) {
  const documents = count === 1 ? "1 stored document" : `${count} stored documents`;
  return `${documents} (such as _id ${idText(id)})`;
}

/** The stored documents that match, as a phrase and an id; null if there is none. */
function matching(collection, filter) {
  const example = collection.findOne(filter, { _id: 1 });
  if (!example) return null;
  return { id: example._id, text: describe(collection.countDocuments(filter), example._id) };
}

const plans = [];

/** The server's refusal repeats the whole command, validator and all, and names no way on. */
function explained(error) {
  if (error.codeName !== "Unauthorized") return error.message;
  const [refusal] = error.message.split(/[,}]/);
  return `${refusal} … Sign in with the roles read and dbAdmin, and clusterManager to shard.`;
}

function setUp(name, wanted) {
  const plan = newPlan(name);
  try {
    const [existing] = db.getCollectionInfos({ name });
    planCollection(plan, existing, { options: {}, indexes: [], ...wanted });
    if (wanted.searchIndexes) planSearchIndexes(plan, wanted.searchIndexes);
  } catch (error) {
    throw new Error(`Nothing was changed, as ${name} cannot be checked: ${explained(error)}`);
  }
  plans.push(plan);
}

function reportOtherCollections() {
  for (const { name, type } of db.getCollectionInfos({}, true)) {
    if (type === "view" || name.startsWith("system.") || name === "nestwise_load") continue;
    if (plans.some((plan) => plan.name === name)) continue;
    print(`The collection ${name} is not in the design. Its documents stay where they are.`);
  }
}

function printPlan() {
  for (const { name, steps, notes, obstacles } of plans) {
    const idle = obstacles.length > 0 ? " cannot be set up" : " nothing to change";
    print(`${name}:${steps.length === 0 ? idle : ""}`);
    for (const line of [...steps.map((step) => step.what), ...notes]) print(`  ${line}`);
  }
  reportOtherCollections();
}

function listed(kind) {
  return plans.flatMap((plan) => plan[kind].map((text) => `- ${plan.name}: ${text}`));
}

/** If a step fails, the others still run, and the script fails at its end. */
function runSteps() {
  const failures = [];
  for (const { name, steps } of plans) {
    for (const { what, run } of steps) {
      try {
        run();
      } catch (error) {
        failures.push(`- ${name}: ${what} ${explained(error)}`);
      }
    }
  }
  return failures;
}

/** Either design's validators would shut out the other's release, and the scripts' own notes. */
function refuseWhileMigrating() {
  if (GOES_AHEAD || !db.getCollectionInfos({}, true).some(({ name }) => name === "_migration")) return;
  throw new Error(
    `Nothing was changed. A migration is under way in ${db.getName()}, as its collection ` +
      "_migration shows. Complete it with its migrate.js and finish.js, which do this work too.",
  );
}

function finish() {
  refuseWhileMigrating();
  printPlan();
  const [harms, obstacles] = [listed("harms"), listed("obstacles")];
  if (!GOES_AHEAD && harms.length + obstacles.length > 0) {
    const wayOn =
      "Mend these and run the script again. To go ahead with every step that is possible, " +
      "whatever it does to the data, set the environment variable NESTWISE_FORCE=1.";
    const migrating =
      "If the database follows an earlier version of the design, migrate it instead: " +
      "nestwise diff OLD NEW --migration DIR writes the scripts.";
    throw new Error(["Nothing was changed.", ...obstacles, ...harms, wayOn, migrating].join("\n"));
  }
  if (harms.length > 0) print(["Accepted, because NESTWISE_FORCE=1:", ...harms].join("\n"));
  const failures = [...obstacles, ...(IS_DRY_RUN ? [] : runSteps())];
  if (failures.length > 0) throw new Error(["Not everything can be done:", ...failures].join("\n"));
  if (listed("omissions").length > 0) print(["Left out:", ...listed("omissions")].join("\n"));
  print(IS_DRY_RUN ? "This was a dry run. Nothing was changed." : `${db.getName()} is set up.`);
}
