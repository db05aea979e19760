import { call } from "./api";
import { CommandQueue } from "./command_queue";
import { byId, dropFocusAfterClicks, setText } from "./dom";
import { Viewer } from "./viewer";

const IDLE_MS = 100;
const RETRY_MS = 1000;
const REFUSAL_MS = 6000; // for which the refusal of an order stays up
const TRUNCATED = "There are too many guides, so only those near the middle are drawn.";

function notify(message: unknown): void {
  const notice = byId("notice", HTMLElement);
  setText(notice, message instanceof Error ? message.message : `${message}`);
  notice.hidden = notice.textContent === "";
}

async function main(): Promise<void> {
  const { title, autoplay } = (await call<{ title: string; autoplay: boolean }>("open")).header;
  document.title = `${title} · Taut`;
  setText(byId("title", HTMLElement), title);

  dropFocusAfterClicks();
  const commands = new CommandQueue();
  const viewer = new Viewer(commands);
  let starting = autoplay;
  let refusal: { error: unknown; until: number } | undefined;
  for (;;) {
    await commands.send((error) => {
      refusal = { error, until: performance.now() + REFUSAL_MS };
    });
    try {
      const { frame, changed } = await viewer.refresh();
      if (refusal && performance.now() < refusal.until) notify(refusal.error);
      else notify(frame.timeline.notice || (frame.truncated ? TRUNCATED : ""));
      if (starting) commands.push("play", { playing: true });
      starting = false;
      if (!changed && !frame.timeline.playing) await commands.sleep(IDLE_MS);
      await new Promise(requestAnimationFrame);
    } catch (error) {
      notify(error);
      await commands.sleep(RETRY_MS);
    }
  }
}

// The secret is in the fragment, so a new one is another `taut view`.
window.addEventListener("hashchange", () => location.reload());
main().catch(notify);
