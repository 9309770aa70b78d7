// Which files are searched.
import { spawnSync } from "node:child_process";
import { lstatSync, readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";

const MAX_BYTES = 2 * 1024 * 1024;
const NOT_SOURCE = /^\.env($|\.)|\.min\.(js|css)$|\.(map|lock|svg)$/;
const NOT_OURS = /^(\.git|\.hg|\.svn|\.tox|\.?venv|node_modules|__pycache__|\..*_cache|build|dist|target|vendor)$/;

// Files vanish and folders are closed to us; neither should end the search.
function attempt(action, fallback) {
  try {
    return action();
  } catch {
    return fallback;
  }
}

function namesFromGit(folder) {
  const git = spawnSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (git.status !== 0) return null;
  // In a submodule that was never cloned, git lists the folder itself.
  const names = git.stdout.split("\0").filter((name) => name && name !== "./");
  const isIgnored = () => spawnSync("git", ["check-ignore", "-q", "."], { cwd: folder }).status === 0;
  // An ignored folder that was asked for by name is searched all the same.
  return names.length === 0 && isIgnored() ? null : [...new Set(names)];
}

function namesOnDisk(folder) {
  const entries = attempt(() => readdirSync(folder, { withFileTypes: true }), []);
  return entries.filter((entry) => !(entry.isDirectory() && NOT_OURS.test(entry.name))).map(({ name }) => name);
}

// Symlinks are not followed. A folder in git's list is a nested repository, with its own ignore rules.
export function* listFiles(path, askGit = true) {
  const stats = attempt(() => lstatSync(path), null);
  if (stats?.isDirectory()) {
    const fromGit = askGit ? namesFromGit(path) : null;
    const names = fromGit ?? namesOnDisk(path);
    if (!askGit && attempt(() => lstatSync(join(path, ".git")), null)) yield* listFiles(path);
    else for (const name of names.sort()) yield* listFiles(join(path, name), fromGit !== null);
  } else if (stats?.isFile() && stats.size <= MAX_BYTES && !NOT_SOURCE.test(basename(path))) {
    yield path;
  }
}

export function readText(file) {
  const bytes = attempt(() => readFileSync(file), null);
  return bytes === null || bytes.includes(0) ? null : bytes.toString("utf8");
}
