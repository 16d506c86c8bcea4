// Prints the rules that ATR's own engine fires on each event of a file of JSON Lines.
// Usage: node atr_engine.mjs PACKAGE EVENTS
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, file] = process.argv.slice(2);
const { ATREngine } = await import(pathToFileURL(`${folder}/dist/engine.js`));
const engine = new ATREngine({ rulesDir: `${folder}/rules` });
await engine.loadRules();

for (const line of readFileSync(file, "utf8").split("\n").filter(Boolean)) {
  const event = JSON.parse(line);
  const matches =
    event.type === "skill" ? engine.scanSkill(event.content) : engine.evaluate(event);
  console.log(JSON.stringify(matches.map((match) => match.rule.id)));
}
