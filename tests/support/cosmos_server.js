// Runs @vercel/cosmosdb-server on loopback: `node cosmos_server.js PORT`.
//
// Its SQL engine, patch and etags are used as they are. Where it departs from what Microsoft
// documents, this file stands in, so those parts are our reading of the documentation and nobody
// else's. cosmos_limits.js has what Azure refuses. docs/cosmos-queries.md lists them.
const { createRequire } = require("node:module");

const limits = require("./cosmos_limits");

const { demand, segments, valueAt } = limits;
const fromTests = createRequire(`${__dirname}/../node/`);
const part = (name) => fromTests(`@vercel/cosmosdb-server/lib/${name}`);
const sql = fromTests("@zeit/cosmosdb-query").default;
const sqlHelpers = fromTests("@zeit/cosmosdb-query/lib/helpers");
const Documents = part("account/documents").default;
const operations = part("handler/_document-operations");
const patching = part("handler/_patch-operations");
const builtIn = fromTests("@zeit/cosmosdb-query/lib/builtin-functions");
const readPages = part("handler/_read-items").default;

// A request's body can be read once, and both a check and the package's handler want it.
const parseBody = part("json").default;
const readBody = (request) => (request.parsed ??= parseBody(request));
part("json").default = readBody;

// The parser takes seconds over a few nested brackets, and a function repeats its query.
const parser = fromTests("@zeit/cosmosdb-query/lib/parser");
const [parse, parsed] = [parser.parse, new Map()];
parser.parse = (text) => {
  if (!parsed.has(text)) parsed.set(text, parse(text));
  return structuredClone(parsed.get(text));
};

const KEY_HEADER = "x-ms-documentdb-partitionkey";
const ANY_PROPERTY = new Proxy({}, { get: () => "" });
const refusal = (statusCode, message) => ({ statusCode, body: { message } });

// A partition is all the levels of the key, with their types. The package looks at the first only.
part("utils/get-partition-from-header").parsePartitionKey = (key) => JSON.stringify(JSON.parse(key));
Documents.prototype._getPartition = function (item) {
  const values = this._partitionKeyPath.map((path) => valueAt(item, path));
  // As the Python SDK has it, a missing value is {}, or null if the key has several levels.
  return JSON.stringify(values.length === 1 && values[0] === undefined ? [{}] : values);
};

// The paths of one unique key are unique together. The package makes each unique alone.
for (const method of ["create", "replace"]) {
  const write = Documents.prototype[method];
  Documents.prototype[method] = function (item, original) {
    limits.checkItem(item, this._parent.read());
    this._uniqueKeyPaths = ["/id"];
    for (const { paths } of this._parent.read().uniqueKeyPolicy?.uniqueKeys ?? []) {
      const print = (one) =>
        this._getPartition(one) + JSON.stringify(paths.map((path) => valueAt(one, path) ?? null));
      const others = [...this._data.values()].map((one) => one.read());
      if (others.some((other) => other.id !== item.id && print(other) === print(item))) {
        throw Object.assign(new Error("Unique index constraint violation."), { conflict: true });
      }
    }
    return write.call(this, item, original);
  };
}

// Ten operations a patch; "set" needs its parent to exist; the id cannot be patched.
const patch = patching.patchOperation;
patching.patchOperation = (collection, input) => {
  if (input.operations.length > 10) return refusal(400, "A patch holds ten operations at most.");
  const item = collection.document(input.id, JSON.stringify(JSON.parse(input.partitionKey))).read();
  const unescape = (name) => name.replaceAll("~1", "/").replaceAll("~0", "~");
  for (const { path } of item ? input.operations : []) {
    const parent = path.split("/").slice(1, -1).reduce((at, name) => at?.[unescape(name)], item);
    if (path === "/id" || parent == null) return refusal(400, `Cannot patch ${path}.`);
  }
  return patch(collection, input);
};

// ORDER BY keeps items that lack the property, and a composite index also serves its reverse.
// Across partitions, the Python SDK cannot merge values of two types, such as text and missing.
let container = {};
let isCrossPartition = false;
const sort = sqlHelpers.sort;
sqlHelpers.sort = (rows, getRid, _, ...orders) => {
  const paths = orders.map(([names]) => JSON.stringify(names.slice(1)));
  const serves = (index, reversed) =>
    index.length === orders.length &&
    index.every(
      ({ path, order }, at) =>
        JSON.stringify(segments(path)) === paths[at] &&
        ((order === "descending") !== reversed) === Boolean(orders[at][1]),
    );
  const composites = container.indexingPolicy?.compositeIndexes ?? [];
  if (orders.length > 1 && !composites.some((one) => serves(one, false) || serves(one, true))) {
    throw new Error("The order by query does not have a corresponding composite index.");
  }
  if (orders.length === 1 && !limits.isIndexed(orders[0][0].slice(1), container)) {
    throw new Error("The index path of the order by item is excluded.");
  }
  for (const [names] of isCrossPartition ? orders : []) {
    const values = rows.map((row) => names.reduce((value, name) => value?.[name], row));
    if (new Set(values.map((value) => typeof value)).size > 1) {
      throw new Error("The SDK cannot merge an order by on values of several types.");
    }
  }
  return sort(rows, getRid, undefined, ...orders, ...orders);
};

// The package lacks one function, and replaces only the first match in the other.
builtIn.REPLACE = (text, old, now) =>
  typeof text === "string" ? text.split(old).join(now) : undefined;
builtIn.STRINGTONUMBER = (text) =>
  typeof text === "string" && /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text) ? Number(text) : undefined;

function handle(name, handler) {
  part(`handler/${name}`).default = async (account, request, response, route) => {
    const collection = account.database(route.dbId).collection(route.collId);
    const result = collection.read()
      ? await handler(collection, request, response, route, account.database(route.dbId))
      : refusal(404, "No such container.");
    response.statusCode = result.statusCode ?? response.statusCode;
    return result.body;
  };
}

// A missing item is a 404. The package fails with a 500.
handle("read-document", (collection, request, _, { docId }) =>
  operations.readOperation(collection, { id: docId, partitionKey: request.headers[KEY_HEADER] }),
);

// A property named __proto__ is data like any other. The package loses it.
sqlHelpers.stripUndefined = (rows) => rows.filter((row) => row !== undefined);

// `x IN c["a"]["b"]` gives no rows for an item that has no array there. The package fails.
function compile(text) {
  const query = sql(text);
  query._code = query.code
    .replace(/\((\w+(?:\["(?:[^"\\]|\\.)*"\])*) \|\| \[\]\)/g, "(Array.isArray($1) ? $1 : [])")
    .replaceAll('"]["', '"]?.["')
    .replaceAll('"__proto__":', '["__proto__"]:');
  return query;
}

const compiled = new Map();
function execute(query, items, options) {
  if (!compiled.has(query)) compiled.set(query, compile(query));
  return compiled.get(query).exec(items, options);
}

// A query can name a computed property, but an item that it returns does not show one.
function withComputed(item, { computedProperties = [] }) {
  const copy = computedProperties.length > 0 ? { ...item } : item;
  for (const { name, query } of computedProperties) {
    Object.defineProperty(copy, name, { value: execute(query, [item]).result[0] });
  }
  return copy;
}

// A global secondary index holds a projection of each item of its source. Here it never lags.
function itemsOf(collection, database) {
  const view = collection.read().materializedViewDefinition;
  const source = view ? database.collection(view.sourceCollectionId) : collection;
  const items = [...source.documents._data.values()].map((item) => item.read());
  if (!view) return items;
  const everything = Object.keys(execute(view.definition, [ANY_PROPERTY]).result[0]);
  return items.map((item) => {
    const { id, ...rest } = Object.fromEntries(everything.map((name) => [name, item[name] ?? null]));
    return { ...rest, id: `copy of ${item._rid}`, _id: id, _rid: item._rid };
  });
}

// A query with a partition key sees that partition only. The package ignores the key.
handle("query-documents", async (collection, request, response, _, database) => {
  const { query, parameters } = await readBody(request);
  limits.checkQuery(query);
  const { documents } = collection;
  const key = request.headers[KEY_HEADER] && JSON.stringify(JSON.parse(request.headers[KEY_HEADER]));
  if (!key && !/true/i.test(request.headers["x-ms-documentdb-query-enablecrosspartition"])) {
    return refusal(400, "Cross partition query is required but disabled.");
  }
  container = collection.read();
  const items = itemsOf(collection, database)
    .filter((item) => !key || documents._getPartition(item) === key)
    .map((item) => withComputed(item, container));
  isCrossPartition = !key;
  try {
    const run = (paging) => execute(query, items, { parameters, ...paging });
    return { body: await readPages(request, response, "Documents", run) };
  } catch (error) {
    return refusal(400, `${error.message} in: ${query}`);
  }
});

function orRefusal(act) {
  try {
    return act();
  } catch (error) {
    if (error instanceof limits.Refusal) return refusal(error.statusCode, error.message);
    throw error;
  }
}

// A batch is all or nothing, within one partition, and may patch. The package's is none of these,
// and from the Python SDK it can only create.
handle("batch-documents", async (collection, request) => {
  const steps = await readBody(request);
  limits.checkBatch(steps);
  const { documents } = collection;
  const partitionKey = JSON.stringify(JSON.parse(request.headers[KEY_HEADER]));
  const before = { _data: new Map(documents._data), _index: new Map(documents._index) };
  const run = ({ operationType: type, ...step }) => {
    const input = { ...step, partitionKey };
    if (type === "Patch") return patching.patchOperation(collection, { ...input, ...step.resourceBody });
    if (step.resourceBody && documents._getPartition(step.resourceBody) !== partitionKey) {
      return refusal(400, "The item is of another partition.");
    }
    return operations[`${type.toLowerCase()}Operation`](collection, input);
  };
  const results = [];
  for (const step of steps) {
    const { statusCode, body } = orRefusal(() => run(step));
    if (statusCode >= 400) {
      Object.assign(documents, before);
      const status = (_, at) => ({ statusCode: at === results.length ? statusCode : 424 });
      return { statusCode: 207, body: steps.map(status) };
    }
    results.push({ statusCode, requestCharge: 1, eTag: body?._etag, resourceBody: body });
  }
  return { statusCode: 200, body: results };
});

/** Runs `check` ahead of these handlers, and answers a refusal from either. */
function guard(names, check) {
  for (const name of names) {
    const handler = part(`handler/${name}`).default;
    part(`handler/${name}`).default = async (account, request, response, route) => {
      try {
        await check(account, request, route);
        return await handler(account, request, response, route);
      } catch (error) {
        if (!(error instanceof limits.Refusal)) throw error;
        response.statusCode = error.statusCode;
        if (error.subStatus) response.setHeader("x-ms-substatus", error.subStatus);
        return { message: error.message };
      }
    };
  }
}

const containerAt = (account, { dbId, collId }) => account.database(dbId).collection(collId).read();
const ADDRESSED = ["read-document", "replace-document", "patch-document", "delete-document"];
const UNADDRESSED = ["create-document", "upsert-document", "batch-documents", "query-documents"];

guard([...ADDRESSED, ...UNADDRESSED], (account, request, route) => {
  if (route.docId) limits.checkAddress(route.docId);
  const key = containerAt(account, route)?.partitionKey;
  for (const level of key ? JSON.parse(request.headers[KEY_HEADER] ?? "[]") : []) {
    if (typeof level === "string") limits.checkKey(level, key);
  }
});

// A test asks for a busy answer with the header "x-test-busy: STATUS MILLISECONDS". The request is
// then not carried out. In a batch, it is an operation that has the status.
for (const name of [...ADDRESSED, ...UNADDRESSED]) {
  const handler = part(`handler/${name}`).default;
  part(`handler/${name}`).default = async (account, request, response, route) => {
    const [status, pause] = (request.headers["x-test-busy"] ?? "").split(" ").map(Number);
    if (!status) return handler(account, request, response, route);
    const body = request.method === "GET" || request.method === "DELETE" || (await readBody(request));
    response.setHeader("x-ms-retry-after-ms", pause);
    response.statusCode = name === "batch-documents" ? 207 : status;
    if (name !== "batch-documents") return { message: "Try again." };
    return body.map((_, at) => ({ statusCode: at === 0 ? status : 424 }));
  };
}

guard([...ADDRESSED.slice(1), ...UNADDRESSED.slice(0, -1)], (account, _, route) =>
  demand(!containerAt(account, route)?.materializedViewDefinition, "An index is read-only.", 403),
);

guard(["create-database", "create-collection"], async (account, request) =>
  limits.checkNewResource(await readBody(request), account),
);

guard(["create-collection", "replace-collection"], async (account, request, route) => {
  const wanted = await readBody(request);
  limits.checkContainer(wanted);
  const uniqueKeys = (one) => JSON.stringify(one?.uniqueKeyPolicy?.uniqueKeys ?? []);
  const isSame = !route.collId || uniqueKeys(wanted) === uniqueKeys(containerAt(account, route));
  demand(isSame, "The unique keys of a container cannot change.", 403);
});

// troubleshoot-forbidden: a Microsoft Entra token may read definitions, but not change them.
const DEFINING = ["create-database", "delete-database", "create-collection", "replace-collection"];
guard([...DEFINING, "delete-collection"], (_, request) => {
  if (decodeURIComponent(request.headers.authorization).startsWith("type=aad")) {
    throw new limits.Refusal(403, "The request cannot be authorized by an AAD token.", 5300);
  }
});

part("index").createHttpServer({ keepAlive: true }).listen(Number(process.argv[2]), "127.0.0.1");
