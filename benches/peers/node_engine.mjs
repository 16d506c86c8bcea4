// Runs ATR's own engine, from the package at argv[2], on a JSON Lines file.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [atr, file] = process.argv.slice(2);
const { ATREngine } = await import(pathToFileURL(`${atr}/dist/engine.js`));
const engine = new ATREngine({ rulesDir: `${atr}/rules` });
await engine.loadRules();

const rows = readFileSync(file, "utf8").split("\n").filter(Boolean);
const start = process.cpuUsage();
const flagged = rows.filter((row) => {
  const event = { type: "llm_input", timestamp: "", content: JSON.parse(row).text };
  return engine.evaluate(event).length > 0;
}).length;
const { user, system } = process.cpuUsage(start);
console.log(JSON.stringify({ scan: (user + system) / 1e6, flagged }));
