// Uses exported Mongoose models as an application would, and prints what happened as JSON.
// Each folder named on the command line holds models/mongoose.mjs and plan.json.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import mongoose from "mongoose";

const [uri, ...folders] = process.argv.slice(2);
const { EJSON } = mongoose.mongo.BSON;
const parse = (document) => EJSON.deserialize(document, { useBigInt64: true });

async function accepts(Model, document) {
  try {
    await new Model(parse(document)).$validate();
    return true;
  } catch {
    return false;
  }
}

async function use(folder) {
  const plan = JSON.parse(fs.readFileSync(`${folder}/plan.json`, "utf8"));
  const exported = await import(pathToFileURL(`${folder}/models/mongoose.mjs`));
  await mongoose.connect(`${uri}/${plan.database}`);
  const models = Object.values(exported).filter((value) => value.modelName && !value.baseModelName);
  const result = { accepted: [], populated: {} };
  for (const { name, documents, wrong, needsDriver } of plan.collections) {
    const Model = models.find((model) => model.collection.collectionName === name);
    await Model.createIndexes();
    for (const document of documents.map(parse)) {
      await (needsDriver ? Model.collection.insertOne(document) : new Model(document).$save());
    }
    for (const document of await Model.find()) await document.$validate();
    for (const [what, document] of wrong) {
      if (await accepts(Model, document)) result.accepted.push(`${name}: ${what}`);
    }
  }
  for (const [model, path] of plan.populate) {
    const found = await exported[model].find().sort("_id").populate(path);
    result.populated[`${model}.${path}`] = found.map((document) =>
      [document.get(path) ?? []].flat().map((other) => other.constructor.modelName),
    );
  }
  await mongoose.disconnect();
  mongoose.deleteModel(/./);
  return result;
}

const results = [];
for (const folder of folders) results.push(await use(folder));
console.log(JSON.stringify(results));
