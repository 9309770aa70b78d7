// The preload for an ES module. Coming in through the ES loader is what warms that loader.
import { createRequire } from "node:module";

const [, ...warm] = (process.env.SUPERAGENT_STANDBY ?? "").split(" ");
for (const name of warm) await import(name);

createRequire(import.meta.url)("./standby.cjs");
