// Gathers dropped or picked files, each with its path from the dropped item down.

const settled = (start) => new Promise(start);

async function childrenOf(folder) {
  const [reader, children] = [folder.createReader(), []];
  // A reader gives a folder's entries some at a time, and then none.
  for (;;) {
    const some = await settled((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return children;
    children.push(...some);
  }
}

async function filesUnder(entry) {
  if (entry.isDirectory) return (await Promise.all((await childrenOf(entry)).map(filesUnder))).flat();
  const reopen = () => settled((resolve, reject) => entry.file(resolve, reject));
  return [{ path: entry.fullPath.slice(1), file: await reopen(), reopen }];
}

export const pickedFiles = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  // A file that is not on disk, such as a mail attachment, has no entry.
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesUnder(entry) : pickedFiles([item.getAsFile()]);
  });
  return (await Promise.all(found)).flat();
}
