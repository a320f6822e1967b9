// Posts each file to a URL with the default client, and prints the body and the status of each reply.
import { readFileSync } from "node:fs";

const [url, ...files] = process.argv.slice(2);
for (const file of files) {
  const reply = await fetch(url, { method: "POST", body: readFileSync(file) });
  console.log(`${await reply.text()}\n${reply.status}`);
}
