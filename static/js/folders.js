// Lists the files of chosen or dropped folders, each as { path, file }. A tool's own folder, such as
// .git, is listed as one entry without a file, and is not entered.

const asked = (call) => new Promise(call);

async function* walk(entry, path, hidden) {
  if (entry.isFile) return yield { path, file: await asked((done, fail) => entry.file(done, fail)) };
  if (path.includes("/") && hidden.test(entry.name)) return yield { path };
  const reader = entry.createReader();
  // A reader gives its entries a hundred at a time.
  for (let some; (some = await asked((done, fail) => reader.readEntries(done, fail))).length; ) {
    for (const inner of some) yield* walk(inner, `${path}/${inner.name}`, hidden);
  }
}

// Stops one past `most`, so that a whole disk is refused quickly.
export async function droppedFolder(entry, hidden, most) {
  const entries = [];
  for await (const found of walk(entry, entry.name, hidden)) if (entries.push(found) > most) break;
  return { name: entry.name, entries };
}

export function chosenFolder(files, hidden) {
  const entries = new Map();
  for (const file of files) {
    const steps = file.webkitRelativePath.split("/");
    const shut = steps.slice(0, -1).findIndex((step, depth) => depth && hidden.test(step));
    const path = shut < 0 ? file.webkitRelativePath : steps.slice(0, shut + 1).join("/");
    entries.set(path, shut < 0 ? { path, file } : { path });
  }
  return { name: files[0].webkitRelativePath.split("/")[0], entries: [...entries.values()] };
}
