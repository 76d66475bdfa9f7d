const isText = (index) => entriesOf(index.key).some(([, type]) => type === "text");

/** The server lists a text index under the keys _fts and _ftsx, with its fields as `weights`. */
function textOf(index) {
  const entries = entriesOf(index.key).filter(([path]) => path !== "_ftsx");
  const searched = entries.filter(([path, type]) => type === "text" && path !== "_fts");
  const weights = { ...Object.fromEntries(searched.map(([path]) => [path, 1])), ...index.weights };
  const types = entries.map(([, type]) => type);
  const plain = (some) => some.map(([path, order]) => [path, Number(order)]);
  return {
    leading: plain(entries.slice(0, types.indexOf("text"))),
    trailing: plain(entries.slice(types.lastIndexOf("text") + 1)),
    weights: plain(Object.entries(weights)).sort(),
    language: index.default_language ?? "english",
    filter: filterOf(index),
  };
}

const isSameText = (a, b) => isText(a) && isText(b) && same(textOf(a), textOf(b));

/** How searches would suffer if `index` took the place of the text index `old`. */
function textLosses(old, index) {
  if (!isText(old)) return [];
  const [was, now] = [textOf(old), textOf(index)];
  const weights = new Map(now.weights);
  const gone = was.weights.filter(([path]) => !weights.has(path)).map(([path]) => path);
  const needed = now.leading
    .map(([path]) => path)
    .filter((path) => !was.leading.some(([known]) => known === path));
  const isReweighed = was.weights.some(([path, weight]) => (weights.get(path) ?? weight) !== weight);
  return [
    gone.length > 0 && `no longer search ${gone.join(", ")}`,
    needed.length > 0 && `refuse searches that do not give ${needed.join(", ")}`,
    isReweighed && "lose its weights",
    was.language !== now.language && `change its language from ${was.language} to ${now.language}`,
  ];
}

/** One document with anything but GeoJSON there makes the whole build fail. */
function checkPoints(plan, index) {
  const anywhere = { $geoWithin: { $centerSphere: [[0, 0], 4] } };
  for (const [path] of entriesOf(index.key).filter(([, type]) => type === "2dsphere")) {
    const odd = { [path]: { $nin: [null, []] }, $nor: [{ [path]: anywhere }] };
    const found = matching(plan.collection, { $and: [odd, index.partialFilterExpression ?? {}] });
    if (!found) continue;
    plan.harms.push(
      `The index ${index.name} cannot be built while ${path} is no place on Earth in ` +
        `${found.text}. Mend them first. The longitude comes before the latitude.`,
    );
  }
}
