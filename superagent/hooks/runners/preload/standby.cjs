// Holds Node back, before it reads the hook's script, until the host releases it.
"use strict";
const fs = require("fs");

const VARIABLE = "SUPERAGENT_STANDBY";

function waitForRelease({ descriptor, warm }) {
  // Never process.stdin: opening it makes a later readFileSync(0) fail with EAGAIN.
  for (const name of warm) require(name);
  fs.readFileSync(__filename); // The first read is slower than later ones.
  fs.writeSync(descriptor, "w");
  // The host closes its half after one message. If it is gone there is none, and parsing throws.
  const variables = JSON.parse(fs.readFileSync(descriptor, "utf8"));
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  fs.writeSync(descriptor, "r");
  fs.closeSync(descriptor);
}

// fork() would hand the preload on.
if (/standby\.[cm]js$/.test(process.execArgv[1])) process.execArgv.splice(0, 2);
delete require.cache[__filename];

// A worker thread loads the preload again, and must not wait.
if (process.env[VARIABLE]) {
  const [descriptor, ...warm] = process.env[VARIABLE].split(" ");
  try {
    waitForRelease({ descriptor: Number(descriptor), warm });
  } catch {
    process.exit(1);
  }
}
