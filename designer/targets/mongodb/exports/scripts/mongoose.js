/**
 * A schema that stores what the design says and no more: no __v, and no _id where none is listed.
 * `required` means present, so an empty string passes, and null passes only where `nullable`.
 */
function define(paths, options = {}) {
  const schema = new Schema(paths, { ...SCHEMA_OPTIONS, ...options });
  schema.eachPath((_, outer) => {
    for (let path = outer; path; path = path.getEmbeddedSchemaType()) {
      path.checkRequired = (value) => value !== undefined;
      if (path.options.nullable) continue;
      path.validate((value) => value !== null, "`{PATH}` may not be null");
    }
  });
  return schema;
}

const rule = (message, holds) => ({
  message: `\`{PATH}\` must ${message}`,
  validator: (value) => value === null || holds(value),
});
