// The part of scope.cjs that runs in the loader's thread, where Node has no `registerHooks`.
import { createRequire } from "node:module";

const { withFormat } = createRequire(import.meta.url)("./scope.cjs");

export async function resolve(name, context, next) {
  return withFormat(await next(name, context));
}
