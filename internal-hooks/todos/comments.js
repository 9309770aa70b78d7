// Find the tags that stand in comments, and not those in strings, names or prose.
import { extname } from "node:path";

export const TAGS = ["FIXME", "BUG", "TODO", "HACK", "XXX"];

const TAG = `(${TAGS.join("|")})(\\([^)]*\\))?`;
const ANY_TAG = new RegExp(TAGS.join("|"));
const OPENS_COMMENT = new RegExp(`^[\\s*/#!;%@-]*${TAG}(?::|\\s|$)(.*)`);
const WITH_COLON = new RegExp(`(?:^|\\s)${TAG}:(.*)`);
const OPENS_LINE = new RegExp(`^[\\s*-]*${TAG}:(.*)`);
const STRING = String.raw`"(?:\\.|[^"\\])*"|(?<!\w)[a-z]{0,2}'(?:\\.|[^'\\])*'|` + "`[^`]*`";
const MAX_LINE = 2000;

const MARKERS = [
  [/^(py|pyi|rb|sh|bash|zsh|pl|r|ya?ml|toml|ex|exs|jl|mk|cmake)$/, "#"],
  [/^([cm]?[jt]sx?|c|h|cc|cpp|hpp|cs|go|rs|java|kt|swift|scala|dart|zig|s?css|jsonc?)$/, "//|/\\*|^\\s*\\*"],
  [/^(sql|lua|hs|elm)$/, "--|/\\*"],
  [/^(clj|cljs|el|lisp|scm|asm|ini)$/, ";|#"],
  [/^(tex|erl)$/, "%"],
  [/^(md|mdx|txt|rst|xml)$/, "<!--"],
];
const DEFAULT_MARKERS = "#|//|/\\*|<!--|^\\s*\\*";

function commentOf(line, tokens) {
  for (const token of line.matchAll(tokens)) {
    if (token[1] !== undefined) return line.slice(token.index + token[0].length);
  }
  return null;
}

function noteOn(line, tokens) {
  const comment = commentOf(line, tokens);
  const found = comment === null ? OPENS_LINE.exec(line) : (OPENS_COMMENT.exec(comment) ?? WITH_COLON.exec(comment));
  if (!found) return null;
  const [, tag, owner = "", rest] = found;
  return { tag, label: tag + owner, text: rest.replace(/(\*\/|-->).*/, "").replace(/^[\s:-]+/, "").trim() };
}

export function findNotes(file, text) {
  if (!ANY_TAG.test(text)) return [];
  const extension = extname(file).slice(1).toLowerCase();
  const markers = MARKERS.find(([extensions]) => extensions.test(extension))?.[1] ?? DEFAULT_MARKERS;
  const tokens = new RegExp(`${STRING}|(${markers})`, "g");
  const notes = [];
  let inExample = false;
  text.split(/\r?\n/).forEach((line, index) => {
    if (extension.startsWith("md") && /^\s*(```|~~~)/.test(line)) inExample = !inExample;
    const note = !inExample && ANY_TAG.test(line) && noteOn(line.slice(0, MAX_LINE), tokens);
    if (note) notes.push({ ...note, line: index + 1 });
  });
  return notes;
}
