// Entry point: `--tool` takes JSON arguments on stdin, and `--cmd` takes typed words.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { TAGS, findNotes } from "./comments.js";
import { listFiles, readText } from "./files.js";
import { report } from "./report.js";

const USAGE = "Usage: /todos [PATH] [WORD…] [--word TEXT] [--tag TAG] [--limit N]";

function locate(project, path) {
  const given = resolve(project, path);
  if (!existsSync(given)) throw new Error(`${path} does not exist. Give a path inside ${project}.`);
  const real = realpathSync(given);
  if (relative(project, real).split("/")[0] === "..") {
    throw new Error(`${path} is outside the project. Give a path inside ${project}.`);
  }
  return real;
}

function search(project, { word = "", path = ".", tag, limit = 200 }) {
  if (tag && !TAGS.includes(tag)) throw new Error(`Unknown tag ${tag}. Use one of ${TAGS.join(", ")}.`);
  if (!Number.isInteger(limit) || limit < 1) throw new Error("The limit must be a whole number above 0.");
  const wanted = (note) =>
    (!tag || note.tag === tag) && `${note.label} ${note.text}`.toLowerCase().includes(word.toLowerCase());
  const notes = [];
  let searched = 0;
  for (const file of listFiles(locate(project, path))) {
    const text = readText(file);
    if (text === null) continue;
    searched += 1;
    for (const note of findNotes(file, text).filter(wanted)) {
      notes.push({ ...note, file: relative(project, file) });
    }
  }
  return report(notes, { searched, word, tag, limit });
}

function parseWords(args) {
  const text = { type: "string" };
  try {
    return parseArgs({ args, allowPositionals: true, options: { word: text, tag: text, limit: text } });
  } catch (error) {
    throw new Error(`${error.message.split(/\.\s/)[0]}.\n${USAGE}`);
  }
}

function queryFromWords(project, words) {
  const { values, positionals } = parseWords(words);
  const [first = ""] = positionals;
  const isPath = first.includes("/") || existsSync(resolve(project, first));
  return {
    path: isPath ? positionals.shift() : undefined,
    word: values.word ?? positionals.join(" "),
    tag: values.tag?.toUpperCase(),
    limit: values.limit === undefined ? undefined : Number(values.limit),
  };
}

function queryFromStdin() {
  try {
    return JSON.parse(readFileSync(0, "utf8").trim() || "{}") ?? {};
  } catch (error) {
    throw new Error(`The arguments must be a JSON object: ${error.message}`);
  }
}

try {
  const [role, ...words] = process.argv.slice(2);
  const project = realpathSync(process.env.SUPERAGENT_CWD ?? ".");
  if (role === "--cmd" && words.includes("--help")) console.log(USAGE);
  else console.log(search(project, role === "--cmd" ? queryFromWords(project, words) : queryFromStdin()));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
