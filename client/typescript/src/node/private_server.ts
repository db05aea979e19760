import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { TautError } from "../errors.js";
import { Client } from "./client.js";

type Process = ChildProcessByStdio<Writable, Readable, null>;

const GREETING = "listening on ";
const PATIENCE_MS = 30_000;

/** Kills the process if `waited` takes too long. */
async function patiently<T>(child: Process, waited: Promise<T>): Promise<T> {
  const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
  return waited.finally(() => clearTimeout(timer));
}

/** A tautd for this process alone, on a Unix socket. It ends when the process does. */
export class PrivateServer implements AsyncDisposable {
  readonly address: string;
  readonly #child: Process;
  readonly #exit: Promise<unknown[]>;

  private constructor(address: string, child: Process, exit: Promise<unknown[]>) {
    this.address = address;
    this.#child = child;
    this.#exit = exit;
  }

  /** Runs tautd from $TAUT_BIN_DIR, or else from PATH. */
  static async start(flags: readonly string[] = []): Promise<PrivateServer> {
    const program = join(process.env.TAUT_BIN_DIR ?? "", "tautd");
    // It runs until its standard input closes. In its own session it is spared Ctrl-C.
    const child = spawn(program, ["--private", ...flags], {
      stdio: ["pipe", "pipe", "inherit"],
      detached: true,
    });
    await once(child, "spawn").catch((error: Error) => {
      throw new TautError(
        "UNAVAILABLE",
        `tautd must be in TAUT_BIN_DIR, or else on PATH: ${error.message}`,
      );
    });
    const exit = once(child, "exit");
    const [line] = await patiently(
      child,
      Promise.race([once(createInterface(child.stdout), "line"), exit]),
    );
    if (typeof line !== "string" || !line.startsWith(GREETING)) {
      child.kill();
      throw new TautError("UNAVAILABLE", "tautd did not start; its standard error says why");
    }
    // A server that was never stopped must not keep this process alive.
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle.unref();
    return new PrivateServer(line.slice(GREETING.length), child, exit);
  }

  connect(): Client {
    return new Client(this.address);
  }

  /** Throws if the server had died, or did not end cleanly. */
  async stop(): Promise<void> {
    this.#child.kill();
    const [status, signal] = await patiently(this.#child, this.#exit);
    if (status !== 0)
      throw new TautError("INTERNAL", `tautd ended with ${signal ?? `status ${status}`}`);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}
