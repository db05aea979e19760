import { call } from "./api";

/** What the user has asked for, waiting its turn between frames. */
export class CommandQueue {
  private waiting: { name: string; given: object }[] = [];
  private wake = (): void => {};
  private woken = false;

  constructor(readonly refuse: (reason: unknown) => void) {}

  /** A seek or a drag replaces one that is still waiting, so a slow world does not fall behind. */
  push(name: string, given: object = {}): void {
    if ((name === "seek" || name === "drag") && this.waiting.at(-1)?.name === name)
      this.waiting.pop();
    this.waiting.push({ name, given });
    this.requestFrame();
  }

  /** Asks for a new frame at once. */
  requestFrame(): void {
    this.woken = true;
    this.wake();
  }

  async send(): Promise<void> {
    this.woken = false;
    for (const { name, given } of this.waiting.splice(0))
      await call(name, given).catch(this.refuse);
  }

  /** Ends early when there is something to do. */
  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      setTimeout(resolve, this.woken ? 0 : milliseconds);
    });
  }
}
