function (doc) {
  // Replication runs this too, so it asks nothing of the user or of the revision before.
  if (doc._deleted || /^_(design|local)\//.test(doc._id)) return;
  var type = at(doc, TYPE_FIELD);
  var rules = rulesOf(type);
  if (!rules && ALLOWS_OTHER_TYPES && !rulesOf(String(doc._id).split(":")[0])) return;
  var problem = rules ? fault(doc, rules.schema, "") : TYPE_FIELD + " is missing or unknown";
  if (!problem && (rules.key || rules.ends)) {
    var values = (rules.key || rules.ends).map(function (name) { return doc[name]; });
    var id = rules.key ? idOf.apply(null, [type].concat(values)) : type + ":" + values.join("|");
    if (doc._id !== id) problem = "_id must be " + id;
  }
  if (problem) throw { forbidden: problem };

  function kindOf(value) {
    if (value === null) return "null";
    return Array.isArray(value) ? "array" : typeof value;
  }

  function isOfType(value, name) {
    if (name === "integer") return typeof value === "number" && Math.floor(value) === value;
    return kindOf(value) === name;
  }

  // One text for equal values, in whatever order their properties are.
  function spelling(value) {
    if (kindOf(value) === "array") return "[" + value.map(spelling).join() + "]";
    if (kindOf(value) !== "object") return JSON.stringify(value);
    return "{" + Object.keys(value).sort().map(function (name) {
      return JSON.stringify(name) + ":" + spelling(value[name]);
    }).join() + "}";
  }

  function outside(measure, least, most, what) {
    if (least !== undefined && measure < least) return "must have at least " + least + what;
    if (most !== undefined && measure > most) return "must have at most " + most + what;
  }

  function matches(text, pattern) {
    // An old engine knows neither the u flag nor lookbehind. What it would misread, it lets pass.
    try {
      return new RegExp(pattern, "u").test(text);
    } catch (lacksUnicode) {
      try {
        return /[\ud800-\udfff]/.test(text + pattern) || new RegExp(pattern).test(text);
      } catch (lacksSyntax) {
        return true;
      }
    }
  }

  function textFault(text, schema) {
    var length = text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "x").length;
    if (schema.pattern && !matches(text, schema.pattern)) {
      return schema.isDate ? "must be like 2024-01-31T09:00:00.0000000Z" : "must match " + schema.pattern;
    }
    var order = schema.isDate ? String : numberKey;
    if (schema.least && order(text) < order(schema.least)) return "must be at least " + schema.least;
    if (schema.most && order(text) > order(schema.most)) return "must be at most " + schema.most;
    return outside(length, schema.minLength, schema.maxLength, " characters");
  }

  function ownFault(value, schema) {
    var kind = kindOf(value);
    if (schema.type && !list(schema.type).some(function (name) { return isOfType(value, name); })) {
      return "must be of type " + list(schema.type).join(" or ");
    }
    if (schema.among && schema.among.indexOf(value) < 0) {
      return "must be one of " + JSON.stringify(schema.among);
    }
    if (kind === "string") return textFault(value, schema);
    if (kind === "number" && value < schema.minimum) return "must be at least " + schema.minimum;
    if (kind === "number" && value > schema.maximum) return "must be at most " + schema.maximum;
    if (kind === "object") {
      return outside(Object.keys(value).length, schema.minProperties, schema.maxProperties, " entries");
    }
    if (kind !== "array") return;
    var spellings = schema.uniqueItems ? value.map(spelling).sort() : [];
    if (spellings.some(function (one, index) { return one === spellings[index - 1]; })) {
      return "must not repeat an item";
    }
    return outside(value.length, schema.minItems, schema.maxItems, " items");
  }

  function objectFault(object, schema, place) {
    var subtype = list(schema.subtypes).filter(function (one) {
      return at(object, one.properties[0][0]) === one.properties[0][1].among[0];
    })[0] || {};
    var properties = list(schema.properties).concat(list(subtype.properties));
    var required = list(schema.required).concat(list(subtype.required));
    var names = Object.keys(object);
    var inside = place && place + ".";
    return first(required, function (name) {
      return names.indexOf(name) < 0 && inside + name + " is required";
    }) || first(names, function (name) {
      var own = properties.filter(function (pair) { return pair[0] === name; });
      if (own.length) return first(own, function (pair) { return fault(object[name], pair[1], inside + name); });
      // At the top, these names are the database's own.
      if (!place && name.charAt(0) === "_") return;
      if (schema.others === false) return inside + name + " is not allowed";
      return schema.others && fault(object[name], schema.others, inside + name);
    });
  }

  function fault(value, schema, place) {
    var found = ownFault(value, schema);
    if (found) return place + " " + found;
    if (schema.shape !== undefined) return fault(value, shapeOf(schema.shape), place);
    if (schema.anyOf) {
      var faults = schema.anyOf.map(function (option) { return fault(value, option, place); });
      return faults.every(Boolean) && faults[0];
    }
    if (kindOf(value) === "object") return objectFault(value, schema, place);
    return kindOf(value) === "array" && first(value, function (item, index) {
      var rule = schema.prefixItems ? schema.prefixItems[index] : schema.items;
      return rule && fault(item, rule, place + "[" + index + "]");
    });
  }

  function first(items, find) {
    for (var index = 0; index < items.length; index++) {
      var found = find(items[index], index);
      if (found) return found;
    }
  }
}
