/** EJSON alone would round a long of more than 53 bits, and so name another document. */
function idText(id) {
  if (id?._bsontype === "Long") return id.toString();
  const isComposite = Object.prototype.toString.call(id) === "[object Object]" && !id._bsontype;
  if (!isComposite) return EJSON.stringify(id);
  const parts = Object.entries(id).map(([name, part]) => `${JSON.stringify(name)}:${idText(part)}`);
  return `{${parts.join(",")}}`;
}
