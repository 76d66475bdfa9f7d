/**
 * A schema that stores what the design says and no more: no __v, and no _id where none is listed.
 * `required` means present, so an empty string passes, and null passes only where `nullable`.
 */
function define(paths, options = {}) {
  const schema = new Schema(paths, { ...SCHEMA_OPTIONS, ...options });
  schema.eachPath((_, outer) => {
    for (let path = outer; path; path = path.getEmbeddedSchemaType()) {
      const { nullable = path.instance === "Mixed" } = path.options;
      path.checkRequired = (value) => value !== undefined;
      if (!nullable) path.validate((value) => value !== null, "`{PATH}` may not be null");
    }
  });
  return schema;
}

const rule = (message, holds) => ({
  message: `\`{PATH}\` must ${message}`,
  validator: (value) => value === null || holds(value),
});
const whole = rule("be a whole number", Number.isInteger);
const between = (low, high) =>
  rule(`be from ${low} to ${high}`, (value) => Number(value) >= low && Number(value) <= high);
const sized = (least, most) =>
  rule(`have a size from ${least} to ${most}`, ({ size, length = size }) => {
    return length >= least && length <= most;
  });
const oneOf = (choices, read = String) =>
  rule(`be one of ${choices.join(", ")}`, (value) => choices.includes(read(value)));
