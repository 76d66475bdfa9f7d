// Source text for queries.js: the helpers that differ in mongosh. The others are those of
// helpers.ts, without their types. In mongosh a session comes with `db`, so no helper takes one.

// A write of several requests is one transaction, which takes a replica set or a sharded cluster.
// Set this to false to run on a standalone server. A write that fails can then stay half done, and
// two writes at once can leave counts, copies and links wrong.
var USE_TRANSACTIONS = true;

/** All of its writes happen, or none. It joins the caller's transaction, if there is one. */
function _inTransaction(db, attempt) {
  // mongosh has no public way to ask a database for its session, or a session for its state.
  const given = db._session;
  if (!USE_TRANSACTIONS || (given && given._session.inTransaction())) {
    return attempt(db);
  }
  const session = given ?? db.getMongo().startSession();
  try {
    // Returned at once, mongosh would end the session without waiting for it.
    const result = _transact(session, () => attempt(session.getDatabase(db.getName())));
    return result;
  } finally {
    if (!given) {
      session.endSession();
    }
  }
}

/** After a conflict, the driver undoes the attempt and makes another. */
function _transact(session, attempt) {
  try {
    const result = session.withTransaction(attempt, {
      readConcern: { level: "snapshot" },
      writeConcern: { w: "majority" },
      readPreference: "primary",
    });
    return result;
  } catch (error) {
    // A standalone server refuses the first request, so nothing is written.
    const refusal = error.originalError ?? error;
    if (refusal.code === 20 && refusal.message.startsWith("Transaction numbers")) {
      throw new Error(
        "This write needs a transaction, and a standalone MongoDB has none. Nothing was " +
          "written. Start mongod with --replSet rs0 and run rs.initiate() once in mongosh, " +
          "or set USE_TRANSACTIONS = false to write without that safety.",
      );
    }
    throw error;
  }
}

/** A stand-in for an id that a map can be keyed by. */
function _key(value) {
  if (_isObject(value)) {
    return `{${Object.values(value).map((part) => _key(part))}}`;
  }
  return _isNumber(value) ? _exact(value).join() : EJSON.stringify(value ?? null);
}

/** One request for each id, since a limit applies to each alone. */
function _each(ids, find) {
  const groups = new Map();
  for (const value of ids) {
    groups.set(_key(value), find(value));
  }
  return groups;
}

/** Of that type, also where there are no values. Decimals and longs stay exact. */
function _sum(values, kind) {
  const rough = values.reduce((total, value) => total + Number(value.toString()), 0);
  if (kind === "double" || kind === "int") {
    return rough;
  }
  if (kind === "decimal" && values.some((value) => !/\d/.test(value.toString()))) {
    // NaN or an infinity is among them.
    return Decimal128.fromString(String(rough));
  }
  const parts = values.map((value) => _scaled(value));
  const least = parts.reduce((lowest, [, power]) => Math.min(lowest, power), 0);
  const aligned = parts.map(([digits, power]) => digits * 10n ** BigInt(power - least));
  const total = aligned.reduce((sum, digits) => sum + digits, 0n);
  if (kind === "decimal") {
    return _quotient(total, least, 1n);
  }
  if (total !== BigInt.asIntN(64, total)) {
    throw new Error("A sum is too large for a long.");
  }
  return Long.fromString(String(total));
}

/** The first rows by time. Reading stops at the first bucket that can hold no better one. */
function _fromBuckets(cursor, time, owner, edge, direction, limit) {
  const rows = [];
  while (cursor.hasNext()) {
    const row = cursor.next();
    if (rows.length === limit && direction * (row[owner][edge] - rows.at(-1)[time]) >= 0) {
      break;
    }
    rows.push(row);
    rows.sort((left, right) => direction * (left[time] - right[time]));
    rows.splice(limit);
  }
  cursor.close();
  return rows;
}

/** The first rows by time: from a few buckets, or from more if one further might beat them. */
function _fromWholeBuckets(collection, where, fields, items, time, owner, edge, direction, limit, few) {
  for (; ; few *= 4) {
    const buckets = collection.find(where, fields).sort({ [edge]: direction }).limit(few).toArray();
    const rows = buckets
      .flatMap((bucket) => bucket[items].map((item) => ({ ...item, [owner]: bucket })))
      .sort((left, right) => direction * (left[time] - right[time]))
      .slice(0, limit);
    if (buckets.length < few) {
      return rows;
    }
    if (rows.length === limit && direction * (buckets.at(-1)[edge] - rows.at(-1)[time]) >= 0) {
      return rows;
    }
  }
}

function _fromJson(text) {
  return EJSON.parse(text, { relaxed: false });
}

/**
 * Writes the documents, and leaves them as they were.
 *
 * Two transactions conflict only where both write a document, so one that merely read these
 * could commit beside another that deletes or changes them.
 */
function _lock(collection, where) {
  const done = collection.bulkWrite([
    { updateMany: { filter: where, update: { $set: { __lock: true } } } },
    { updateMany: { filter: where, update: { $unset: { __lock: "" } } } },
  ]);
  return { matchedCount: done.matchedCount / 2 };
}

/** Several updates in one request. With `lacking`, each must find a document. */
function _updateEach(collection, updates, lacking) {
  const requests = updates.map((one) => (one.upsert ? { updateOne: one } : { updateMany: one }));
  const found = requests.length > 0 ? collection.bulkWrite(requests).matchedCount : 0;
  if (lacking && found < requests.length) {
    throw new Error(lacking);
  }
}

/** Whether it stored the document, having found none to change. */
function _upsert(collection, where, update, document) {
  const changed = Object.values(update).flatMap((names) => Object.keys(names));
  const rest = Object.entries(document).filter(([name]) => !changed.includes(name));
  const either = { ...update, $setOnInsert: Object.fromEntries(rest) };
  let done;
  try {
    done = collection.updateOne(where, either, { upsert: true });
  } catch (error) {
    // Another caller may just have created it.
    if (error.code !== 11000 || collection.updateOne(where, update).matchedCount === 0) {
      throw error;
    }
    return false;
  }
  return done.matchedCount === 0;
}

/** The sorted values of the page's last record; null unless there is one past the page. */
function _nextCursor(places, size) {
  if (places.length <= size) {
    return null;
  }
  const text = EJSON.stringify(places[size - 1], { relaxed: false });
  return Buffer.from(text).toString("base64url");
}

function _readCursor(cursor, length) {
  if (cursor == null) {
    return [];
  }
  let values;
  try {
    values = _fromJson(Buffer.from(cursor, "base64url").toString());
  } catch {
    values = null;
  }
  if (!Array.isArray(values) || values.length !== length) {
    throw new Error("That is not a cursor of this read.");
  }
  return values;
}

/** Writes what is read, and again if another caller changed it in the meantime. */
function _settle(read, write) {
  let written = null;
  let found = read();
  while (EJSON.stringify(found) !== written) {
    write(found);
    written = EJSON.stringify(found);
    found = read();
  }
}

/** The collection's writes, made one document at a time, each naming its whole shard key. */
function _byShardKey(collection, key) {
  function each(where, limit, write) {
    const fields = Object.fromEntries(key.map((path) => [path, 1]));
    const written = [];
    for (let found of collection.find(where, fields).limit(limit).toArray()) {
      const mine = { $and: [where], _id: { $eq: found._id } };
      let tried;
      // Another caller may change the key between the look and the write.
      while (found && EJSON.stringify(found) !== tried) {
        const named = key.map((path) => [path, { $eq: _values(found, ...path.split("."))[0] ?? null }]);
        const before = write({ ...mine, ...Object.fromEntries(named) });
        if (before) {
          written.push(before);
          break;
        }
        tried = EJSON.stringify(found);
        found = collection.findOne(mine, fields);
      }
    }
    return written;
  }
  const update = (where, limit, change, options) =>
    each(where, limit, (one) => collection.findOneAndUpdate(one, change, options));
  const remove = (where, options) =>
    each(where, 1, (one) => collection.findOneAndDelete(one, options));
  const counted = (limit) => (where, change, options) => ({
    matchedCount: update(where, limit, change, { ...options, projection: { _id: 1 } }).length,
  });
  return {
    updateOne: counted(1),
    updateMany: counted(0),
    deleteOne: (where) => ({ deletedCount: remove(where, { projection: { _id: 1 } }).length }),
    findOneAndUpdate: (where, change, options) => update(where, 1, change, options)[0] ?? null,
    findOneAndDelete: (where, options) => remove(where, options)[0] ?? null,
  };
}
