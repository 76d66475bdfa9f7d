// Installs the design documents in views/. It can run again, and changes only what differs.
//
//   node install.mjs http://localhost:5984/DATABASE [--samples] [--prune] [--take-over]
//
// --samples    also stores the documents in samples/ that are not there yet
// --prune      deletes the views that an earlier export of this design installed, and this one lacks
// --take-over  replaces design documents of the same name that this design did not install
//
// Give an administrator in COUCHDB_USER and COUCHDB_PASSWORD. It needs Node 18.3 or later.
import { createReadStream, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";

const USAGE = "Usage: node install.mjs URL_OF_DATABASE [--samples] [--prune] [--take-over]";
const TRIES = 5;
const REFUSALS_SHOWN = 20;
const BATCH_BYTES = 1_000_000;

class Refusal extends Error {}

// Hidden files, such as those that macOS adds to an archive, are not the export's.
function filesIn(folder, ending) {
  const path = fileURLToPath(new URL(folder, import.meta.url));
  const names = existsSync(path) ? readdirSync(path) : [];
  const wanted = names.filter((name) => name.endsWith(ending) && !name.startsWith("."));
  if (!wanted.length) throw new Refusal(`There is no ${ending} file in ${path}.`);
  return wanted.sort().map((name) => join(path, name));
}

// It drops a byte order mark, and throws at other encodings instead of guessing.
const utf8 = () => new TextDecoder("utf-8", { fatal: true });

function designDocument(file) {
  try {
    const found = JSON.parse(utf8().decode(readFileSync(file)));
    if (found._id.startsWith("_design/") && found.nestwise.design) return found;
  } catch {
    // It is refused below.
  }
  throw new Refusal(`${file} is not an exported design document. Export again, or move it away.`);
}

// A function that makes one request. The password goes only into its header.
function connect(text) {
  let url, user, password;
  try {
    url = new URL(text);
    user = decodeURIComponent(url.username) || process.env.COUCHDB_USER;
    password = decodeURIComponent(url.password) || process.env.COUCHDB_PASSWORD || "";
  } catch {
    throw new Refusal(`That is not a URL.\n${USAGE}`);
  }
  const path = url.pathname.replace(/\/+$/, "");
  if (!/^https?:$/.test(url.protocol) || !path || `${path}${url.search}${url.hash}`.includes("@")) {
    throw new Refusal(`Give an http or https URL that ends in the database's name.\n${USAGE}`);
  }
  const headers = { "Content-Type": "application/json", Accept: "application/json" };
  if (user) headers.Authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  return async (method, rest, body, ...expected) => {
    const what = `${method} ${url.origin}${path}${rest}`;
    let response, answer;
    try {
      response = await fetch(url.origin + path + rest, { method, headers, body, redirect: "error" });
      answer = await response.json();
    } catch (error) {
      throw new Refusal(`${what} got no answer from a CouchDB: ${(error.cause ?? error).message}`);
    }
    if (response.ok) return answer;
    if (expected.includes(response.status)) return null;
    throw new Refusal(`${what} failed with ${response.status}: ${answer.reason ?? answer.error}`);
  };
}

const isOurs = (stored, design) => stored.nestwise?.design === design;

// The mark aside, so that a renamed design rewrites nothing.
function isSame(stored, wanted) {
  const content = ({ _rev, nestwise, ...rest }) => rest;
  return isDeepStrictEqual(content(stored), content(wanted));
}

async function installed(request) {
  const range = new URLSearchParams({ startkey: '"_design/"', endkey: '"_design0"' });
  const { rows } = await request("GET", `/_all_docs?include_docs=true&${range}`);
  return new Map(rows.map((row) => [row.id, row.doc]));
}

// Returns the design documents that the database has afterwards.
async function install(request, wanted, takesOver) {
  let written = 0;
  // Another run may write between this one's look and its write. It then looks again.
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const stored = await installed(request);
    const differing = wanted.filter((one) => !stored.has(one._id) || !isSame(stored.get(one._id), one));
    const foreign = differing.filter(
      (one) => stored.has(one._id) && !isOurs(stored.get(one._id), one.nestwise.design),
    );
    if (foreign.length && !takesOver) {
      const names = foreign.map((one) => one._id).join(", ");
      throw new Refusal(`This design did not install ${names}. To replace it, add --take-over.`);
    }
    if (!differing.length) {
      console.log(`Design documents: ${written} written, ${wanted.length - written} as they were.`);
      return stored;
    }
    for (const one of differing) {
      const body = JSON.stringify({ ...one, _rev: stored.get(one._id)?._rev });
      if (await request("PUT", `/${one._id}`, body, 409)) written++;
    }
  }
  throw new Refusal("Someone else keeps changing the design documents. Try again later.");
}

// They stay unless asked, since the application's last release may still read them.
async function retire(request, stored, wanted, prunes) {
  const names = new Set(wanted.map((one) => one._id));
  for (const one of stored.values()) {
    if (names.has(one._id) || !isOurs(one, wanted[0].nestwise.design)) continue;
    if (prunes) await request("DELETE", `/${one._id}?rev=${one._rev}`, undefined, 404, 409);
    console.log(prunes ? `Deleted ${one._id}.` : `${one._id} is no longer used: --prune deletes it.`);
  }
}

// Not node:readline, which in later releases also ends a line at U+2028 inside a text.
async function* linesOf(file) {
  const decoder = utf8();
  let rest = "";
  try {
    for await (const chunk of createReadStream(file)) {
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      yield* lines;
    }
    yield rest + decoder.decode();
  } catch (error) {
    throw new Refusal(`Cannot read ${file} as UTF-8 text: ${error.message}`);
  }
}

function hasId(line) {
  try {
    return typeof JSON.parse(line)._id === "string";
  } catch {
    return false;
  }
}

// Without an _id, CouchDB would store the line again at every run.
async function checkSamples(file) {
  let number = 0;
  for await (const line of linesOf(file)) {
    number++;
    if (line.trim() && !hasId(line)) {
      throw new Refusal(`Line ${number} of ${file} is not one whole JSON document with an _id.`);
    }
  }
}

async function* batchesOf(files) {
  for (const file of files) {
    let lines = [];
    let bytes = 0;
    for await (const line of linesOf(file)) {
      if (line.trim()) lines.push(line.trim());
      if ((bytes += line.length) < BATCH_BYTES) continue;
      yield lines;
      [lines, bytes] = [[], 0];
    }
    if (lines.length) yield lines;
  }
}

async function storeSamples(request, files) {
  let stored = 0;
  let kept = 0;
  let refused = 0;
  for await (const lines of batchesOf(files)) {
    for (const result of await request("POST", "/_bulk_docs", `{"docs":[${lines.join()}]}`)) {
      if (result.error === "conflict") kept++;
      else if (!result.error) stored++;
      else if (refused++ < REFUSALS_SHOWN) console.error(`${result.id} was refused: ${result.reason}`);
    }
  }
  const outcome = `Samples: ${stored} stored, ${kept} there already`;
  if (refused) throw new Refusal(`${outcome}, ${refused} refused. Put those right, and run it again.`);
  console.log(`${outcome}.`);
}

function options() {
  const flag = { type: "boolean" };
  try {
    const flags = { samples: flag, prune: flag, "take-over": flag };
    const { values, positionals } = parseArgs({ options: flags, allowPositionals: true });
    if (positionals.length === 1) return { ...values, url: positionals[0] };
  } catch {
    // Its message would repeat what was typed, which may hold a password.
  }
  throw new Refusal(USAGE);
}

try {
  const given = options();
  const request = connect(given.url);
  const wanted = filesIn("views", ".json").map(designDocument);
  const samples = given.samples ? filesIn("samples", ".jsonl") : [];
  for (const file of samples) await checkSamples(file);
  if (!(await request("GET", "", undefined, 404))) await request("PUT", "", undefined, 412);
  const stored = await install(request, wanted, given["take-over"]);
  await retire(request, stored, wanted, given.prune);
  if (given.samples) await storeSamples(request, samples);
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
