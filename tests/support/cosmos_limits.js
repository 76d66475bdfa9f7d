// What Azure refuses, for cosmos_server.js. Each check throws, and names its source: a page of
// Microsoft's documentation, or the id-encoding tests of its SDKs.

class Refusal extends Error {
  constructor(statusCode, message, subStatus) {
    super(message);
    Object.assign(this, { statusCode, subStatus });
  }
}

function demand(condition, message, statusCode = 400) {
  if (!condition) throw new Refusal(statusCode, message);
}

const MB = 1024 * 1024;
const SYSTEM = ["id", "_rid", "_self", "_ts", "_attachments"];
const NAME = String.raw`\/(?:\w+|"(?:[^"\\]|\\.)+")`;
const PLAIN_PATH = new RegExp(`^(?:${NAME})+$`);
const COMPOSITE_PATH = new RegExp(String.raw`^${NAME}(?:${NAME}|\/\[\])*$`);
const POLICY_PATH = new RegExp(String.raw`^(?:\/\*|${NAME}(?:${NAME}|\/\[\])*\/[?*])$`);

const bytes = (value) => Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
const segments = (path) =>
  path.match(/"(?:[^"\\]|\\.)*"|[^/]+/g).map((s) => (s[0] === '"' ? JSON.parse(s) : s));
const valueAt = (item, path) => segments(path).reduce((value, name) => value?.[name], item);
const isDistinct = (values) => new Set(values).size === values.length;
const isLifetime = (n) => Number.isInteger(n) && (n === -1 || (n > 0 && n < 2 ** 31));
const depth = (value) =>
  value && typeof value === "object"
    ? 1 + Object.values(value).reduce((most, inner) => Math.max(most, depth(inner)), 0)
    : 0;

// concepts-limits, time-to-live, troubleshoot-bad-request
function checkItem(item, { partitionKey }) {
  const { _rid, _self, _etag, _ts, ...own } = item;
  demand(typeof item.id === "string" && item.id, "An id is a string that is not empty.");
  demand(!/[/\\]/.test(item.id), "An id holds no slash or backslash.");
  demand(bytes(item.id) <= 1023, "An id has 1,023 bytes at most.");
  for (const path of partitionKey.paths) checkKey(valueAt(item, path), partitionKey);
  demand(bytes(own) <= 2 * MB, "An item has 2 MB at most.", 413);
  demand(depth(own) <= 129, "An item nests 128 levels at most.");
  demand(!("ttl" in item) || isLifetime(item.ttl), "A ttl is -1 or a positive integer.");
}

// partitioning, large-partition-keys
function checkKey(value, { version }) {
  const most = version === 2 ? 2048 : 101;
  demand(typeof value !== "string" || bytes(value) <= most, `A key has ${most} bytes at most.`);
  demand(!value || typeof value !== "object", "A key is neither an object nor an array.");
}

// The SDKs' tests: such an item can be created, but the gateway fails on its address.
function checkAddress(id) {
  demand(!/[%#]| $/.test(id), "The signature does not match this address.", 401);
  demand(!/[\t\r\n]/.test(id), "The address holds a control character.");
}

// concepts-limits
function checkNewResource({ id }, account) {
  demand(/^[^/\\?#]{0,254}[^/\\?# ]$/.test(id), "The name is too long, or holds / \\ ? #.");
  const databases = [...account.databases._data.values()];
  const used = databases.reduce((sum, one) => sum + 1 + one.collections._data.size, 0);
  demand(used < 500, "An account has 500 databases and containers at most.", 403);
}

function checkContainer(container) {
  const { partitionKey, indexingPolicy = {}, defaultTtl } = container;
  // hierarchical-partition-keys
  const { paths, kind, version } = partitionKey;
  demand(paths.every((path) => PLAIN_PATH.test(path)) && isDistinct(paths), "Bad key path.");
  demand(paths.length <= (kind === "MultiHash" && version === 2 ? 3 : 1), "Too many key paths.");
  // time-to-live, index-policy
  demand(defaultTtl == null || isLifetime(defaultTtl), "defaultTtl is -1 or a positive integer.");
  demand(defaultTtl == null || indexingPolicy.indexingMode !== "none", "Expiry needs an index.");
  checkPolicy(indexingPolicy);
  checkUniqueKeys(container.uniqueKeyPolicy?.uniqueKeys ?? []);
  checkComputed(container.computedProperties ?? []);
}

// index-policy: the path to one array, then paths inside its elements, with no wildcard in any.
function isTuple(path) {
  const [, array, members] = /^(.+)\/\[\]\/\{(.+)\}\/\?$/.exec(path) ?? [];
  if (!array) return false;
  return [array, ...members.split(", ").map((one) => `/${one}`)].every((one) => PLAIN_PATH.test(one));
}

// index-policy, concepts-limits
function checkPolicy({ indexingMode, includedPaths = [], excludedPaths = [], compositeIndexes }) {
  demand(indexingMode !== "lazy", "New containers cannot be indexed lazily.");
  demand(Math.max(includedPaths.length, excludedPaths.length) <= 1500, "Over 1,500 paths.");
  const paths = [...includedPaths, ...excludedPaths].map(({ path }) => path);
  demand(paths.length === 0 || paths.includes("/*"), "The policy must name the root path.");
  demand(isDistinct(paths), "The policy names a path twice.");
  for (const path of paths) {
    demand(POLICY_PATH.test(path) || isTuple(path), `The indexing path ${path} is not valid.`);
    demand(!SYSTEM.includes(segments(path)[0]), `${path} overrides a system property.`);
  }
  demand((compositeIndexes ?? []).length <= 100, "Over 100 composite indexes.");
  for (const index of compositeIndexes ?? []) {
    demand(index.length <= 8, "A composite index has 8 paths at most.");
    demand(index.every(({ path }) => COMPOSITE_PATH.test(path)), "Bad composite path.");
  }
}

// unique-keys
function checkUniqueKeys(keys) {
  const paths = keys.flatMap((key) => key.paths);
  demand(keys.length <= 10, "A container has 10 unique keys at most.");
  demand(paths.length <= 16, "A unique key policy has 16 paths at most.");
  demand(paths.every((path) => PLAIN_PATH.test(path)), "Bad unique key path.");
}

// computed-properties
function checkComputed(properties) {
  const names = properties.map(({ name }) => name);
  demand(names.length <= 20, "A container has 20 computed properties at most.");
  demand(isDistinct(names) && !names.some((name) => SYSTEM.includes(name)), "Bad computed name.");
  for (const { query } of properties) {
    const code = withoutStrings(query);
    const isPlain = /^SELECT VALUE .* FROM c$/.test(code) && !/.SELECT|JOIN|WHERE/i.test(code);
    demand(isPlain, "A computed property is one expression over one item.");
  }
}

const withoutStrings = (query) => query.replace(/"(?:[^"\\]|\\.)*"/g, '""');

// concepts-limits
function checkQuery(query) {
  demand(bytes(query) <= 512 * 1024, "A query has 512 KB at most.");
  demand(withoutStrings(query).split(/\bJOIN\b/).length <= 11, "A query has 10 joins at most.");
}

// transactional-batch
function checkBatch(steps) {
  demand(steps.length <= 100, "A batch holds 100 operations at most.");
  demand(bytes(steps) <= 2 * MB, "A batch has 2 MB at most.", 413);
}

// index-policy: the more precise path wins. computed-properties: no wildcard covers one.
function isIndexed(names, { indexingPolicy = {}, computedProperties = [] }) {
  if (indexingPolicy.indexingMode === "none") return false;
  const precision = (paths = []) =>
    paths.reduce((best, { path }) => {
      const stem = segments(path);
      const isExact = stem.pop() === "?";
      const fits = stem.every((name, at) => name === names[at]);
      const covers = fits && (!isExact || stem.length === names.length);
      return covers ? Math.max(best, 2 * stem.length + isExact) : best;
    }, -1);
  const included = precision(indexingPolicy.includedPaths);
  if (computedProperties.some(({ name }) => name === names[0])) return included > 0;
  return SYSTEM.includes(names[0]) || included >= precision(indexingPolicy.excludedPaths);
}

module.exports = {
  Refusal,
  checkAddress,
  checkBatch,
  checkContainer,
  checkItem,
  checkKey,
  checkNewResource,
  checkQuery,
  demand,
  isIndexed,
  segments,
  valueAt,
};
