// Lay notes out for a person or a model: by file, then one summary line.
import { TAGS } from "./comments.js";

const MAX_TEXT = 160;

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const clip = (text) => (text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT - 1)}…` : text);

function listing(notes) {
  return notes.flatMap(({ file, line, label, text }, index) => {
    const row = `${String(line).padStart(6)}  ${label.padEnd(5)}  ${clip(text)}`.trimEnd();
    if (file === notes[index - 1]?.file) return [row];
    return index ? ["", file, row] : [file, row];
  });
}

function tally(notes) {
  return TAGS.map((tag) => [notes.filter((note) => note.tag === tag).length, tag])
    .filter(([number]) => number)
    .map((pair) => pair.join(" "))
    .join(", ");
}

export function report(notes, { searched, word, tag, limit }) {
  const about = word ? ` mentioning "${word}"` : "";
  const effort = `Searched ${count(searched, "file")}.`;
  if (!notes.length) return `No ${tag ?? "TODO"} comments${about}. ${effort}`;
  const files = new Set(notes.map((note) => note.file)).size;
  const hidden = notes.length - limit;
  return [
    ...listing(notes.slice(0, limit)),
    ...(hidden > 0 ? [`… and ${hidden} more. Narrow the search or raise the limit.`] : []),
    "",
    `${count(notes.length, "comment")}${about} in ${count(files, "file")}: ${tally(notes)}. ${effort}`,
  ].join("\n");
}
