// SearchNotEnabled, and what older servers say to a stage or command that they do not have.
const NO_SEARCH = [31082, 40324, 6047401, 59, 115];

/** Null on a server without search. */
function storedSearchIndexes(plan) {
  try {
    // Returned at once, mongosh would raise its error outside this block.
    const stored = plan.collection.aggregate([{ $listSearchIndexes: {} }]).toArray();
    return stored;
  } catch (error) {
    if (NO_SEARCH.includes(error.code)) return null;
    if (error.codeName === "NamespaceNotFound") return [];
    throw error;
  }
}

function omitSearchIndex(plan, { name }) {
  plan.omissions.push(
    `The vector search index ${name}, as this server has no search. Functions that look for ` +
      "similar documents will fail here. Use Atlas, or MongoDB 8.2 or later with mongot.",
  );
}

function createSearchIndex(plan, index) {
  try {
    db.runCommand({ createSearchIndexes: plan.name, indexes: [index] });
  } catch (error) {
    if (!NO_SEARCH.includes(error.code)) throw error;
    omitSearchIndex(plan, index);
  }
}

/** A stored index keeps its own filters and tuning. It answers as before until it is rebuilt. */
function planSearchUpdate(plan, old, { name, definition }) {
  const stored = old.latestDefinition.fields ?? [];
  const twin = (field, fields) => fields.find((one) => one.type === field.type && one.path === field.path);
  const [vector] = definition.fields;
  const was = twin(vector, stored);
  const isAlike = was && Number(was.numDimensions) === vector.numDimensions && was.similarity === vector.similarity;
  const added = definition.fields.filter((field) => !twin(field, stored));
  if (isAlike && added.length === 0) return;
  if (was && !isAlike) {
    plan.harms.push(
      `The search index ${name} would change from ${was.numDimensions} dimensions by ` +
        `${was.similarity} to ${vector.numDimensions} by ${vector.similarity}. Searches would rank ` +
        "otherwise, and pass over vectors of another length. Store the new vectors first.",
    );
  }
  const fields = [...stored.map((one) => (one === was ? { ...one, ...vector } : one)), ...added];
  const change = { updateSearchIndex: plan.name, name, definition: { ...old.latestDefinition, fields } };
  plan.add(`Update the search index ${name}.`, () => db.runCommand(change));
}

function planSearchIndexes(plan, indexes) {
  const stored = storedSearchIndexes(plan);
  for (const index of indexes) {
    const old = stored && stored.find(({ name }) => name === index.name);
    if (!stored) {
      omitSearchIndex(plan, index);
    } else if (!old) {
      const what = `Create the search index ${index.name}. It finds nothing until it is built.`;
      plan.add(what, () => createSearchIndex(plan, index));
    } else if (old.type === "search") {
      plan.obstacles.push(`The search index ${old.name} is not for vectors. Drop it first.`);
    } else {
      planSearchUpdate(plan, old, index);
    }
  }
  for (const { name } of stored ?? []) {
    if (indexes.some((index) => index.name === name)) continue;
    plan.notes.push(`The search index ${name} is not in the design, and is kept.`);
  }
}
