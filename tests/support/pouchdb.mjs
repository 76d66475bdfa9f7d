// PouchDB in memory, behind the part of CouchDB's HTTP interface that an export uses.
// Reads one command a line, as JSON, and answers each in a line. See pouchdb.py.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { runInNewContext } from "node:vm";

const require = createRequire(new URL("../node/", import.meta.url));
const acorn = require("acorn");
const PouchDB = require("pouchdb-core")
  .plugin(require("pouchdb-adapter-memory"))
  .plugin(require("pouchdb-mapreduce"))
  .plugin(require("pouchdb-replication"))
  .defaults({ adapter: "memory" });

const databases = new Map();
const validators = new Map();
const failure = (status, error, reason = error) => ({ status, body: { error, reason } });
let helpers = {};

// PouchDB does not call validate_doc_update, so this does, as CouchDB would.
async function refusals(db, docs) {
  const range = { startkey: "_design/", endkey: "_design0", include_docs: true };
  const sources = (await db.allDocs(range)).rows.map((row) => row.doc.validate_doc_update);
  const checks = sources.filter(Boolean).map((source) => {
    if (!validators.has(source)) validators.set(source, runInNewContext(`(${source})`));
    return validators.get(source);
  });
  return docs.map((doc) => {
    try {
      if (!doc._id.startsWith("_design/")) for (const check of checks) check(doc, null, {}, {});
    } catch (thrown) {
      if (!thrown.forbidden) throw thrown;
      return { id: doc._id, error: "forbidden", reason: thrown.forbidden };
    }
  });
}

async function store(db, docs) {
  const refused = await refusals(db, docs);
  const results = await db.bulkDocs(docs.filter((_, at) => !refused[at]));
  const byId = new Map(results.map((one) => [one.id, one.error ? { id: one.id, error: one.name } : one]));
  return docs.map((doc, at) => refused[at] ?? byId.get(doc._id));
}

async function storeOne(db, doc) {
  const [result] = await store(db, [doc]);
  const status = { conflict: 409, forbidden: 403 }[result.error];
  return status ? failure(status, result.error, result.reason) : { status: 201, body: result };
}

async function answer(method, address, body) {
  const url = new URL(address, "http://localhost");
  const [, name, ...rest] = url.pathname.split("/").map(decodeURIComponent);
  const db = databases.get(name);
  if (!rest.length && method === "PUT") {
    if (db) return failure(412, "file_exists");
    databases.set(name, new PouchDB(name));
    return { status: 201, body: { ok: true } };
  }
  if (!db) return failure(404, "not_found");
  const found = (value) => ({ status: 200, body: value });
  if (!rest.length) {
    if (method === "DELETE") databases.delete(name);
    return found(await (method === "DELETE" ? db.destroy() : db.info()));
  }
  const id = rest.join("/");
  const parameters = () => Object.fromEntries([...url.searchParams].map(([k, v]) => [k, JSON.parse(v)]));
  if (id === "_all_docs") return found(await db.allDocs({ ...parameters(), ...body }));
  if (id === "_bulk_docs") return found(await store(db, body.docs));
  if (rest[2] === "_view") {
    const ask = (options) => db.query(`${rest[1]}/${rest[3]}`, options);
    return found(rest[4] ? { results: await Promise.all(body.queries.map(ask)) } : await ask(body));
  }
  if (method === "PUT") return storeOne(db, { ...body, _id: id });
  if (method === "DELETE") return storeOne(db, { _id: id, _rev: url.searchParams.get("rev"), _deleted: true });
  return db.get(id, parameters()).then(found, () => failure(404, "not_found"));
}

// A server that was started by hand takes PouchDB's place.
async function answerOfServer(method, address, body) {
  const { origin, username, password } = new URL(process.env.NESTWISE_TEST_COUCHDB);
  const headers = { "Content-Type": "application/json", Authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const response = await fetch(origin + address, { method, headers, body: JSON.stringify(body) });
  return { status: response.status, body: await response.json() };
}

const send = process.env.NESTWISE_TEST_COUCHDB ? answerOfServer : answer;

function evaluate(source, variables) {
  const scope = { ...helpers, ...variables };
  const value = new Function(...Object.keys(scope), `return (${source});`)(...Object.values(scope));
  return JSON.parse(JSON.stringify(value ?? null));
}

const commands = {
  evaluate,
  send: (method, address, body) => send(method, address, body ?? undefined),
  async useHelpers(source) {
    helpers = { ...(await import(`data:text/javascript,${encodeURIComponent(source)}`)) };
  },
  // A request as the README shows it.
  sendAsShown(name, method, path, body, variables) {
    const filled = path.replace(/\{(.*?)\}(?=$|\?)/g, (_, code) => encodeURIComponent(evaluate(code, variables)));
    return send(method, `/${name}${filled.slice("/db".length)}`, body ? evaluate(body, variables) : undefined);
  },
  checkEs5: (sources) => sources.forEach((source) => acorn.parse(`(${source})`, { ecmaVersion: 5 })),
  async sync(one, other) {
    await databases.get(one).sync(databases.get(other));
  },
  serve: () =>
    new Promise((listening) => {
      const server = createServer(async (request, response) => {
        const text = Buffer.concat(await request.toArray()).toString();
        const { status, body } = await send(request.method, request.url, text ? JSON.parse(text) : undefined);
        response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
      });
      server.listen(0, "127.0.0.1", () => listening(server.address().port)).unref();
    }),
};

// Commands come in ASCII, so no text in one can end its line.
for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...given] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: (await commands[command](...given)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.stack ?? error.message}` }));
  }
}
