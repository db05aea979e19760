import { call } from "./api";
import { CommandQueue } from "./command_queue";
import { byId, dropFocusAfterClicks, setText } from "./dom";
import { Viewer } from "./viewer";

const IDLE_MS = 100;
const RETRY_MS = 1000;
const REFUSAL_MS = 6000; // for which the refusal of an order stays up
const SILENCE_MS = 2000;
const SILENT = "The server does not answer, so this picture is old.";
const TRUNCATED = "There are too many guides, so only those near the middle are drawn.";

function notify(message: unknown, stale = false): void {
  const notice = byId("notice", HTMLElement);
  const text = message instanceof Error ? message.message : `${message}`;
  // The path within the request means nothing to someone who has used the page.
  setText(notice, text.replace(/^(?:batches\[\d+\]|rewind)\S*\.(\w+): /, "$1: "));
  notice.hidden = notice.textContent === "";
  byId("stage", HTMLElement).classList.toggle("stale", stale);
}

async function main(): Promise<void> {
  const { title, autoplay } = (await call<{ title: string; autoplay: boolean }>("open")).header;
  document.title = `${title} · Taut`;
  setText(byId("title", HTMLElement), title);

  dropFocusAfterClicks();
  let refusal: { error: unknown; until: number } | undefined;
  const commands = new CommandQueue((error) => {
    refusal = { error, until: performance.now() + REFUSAL_MS };
  });
  const viewer = new Viewer(commands);
  let starting = autoplay;
  for (;;) {
    const silence = setTimeout(() => notify(SILENT, true), SILENCE_MS);
    try {
      await commands.send();
      const { frame, changed } = await viewer.refresh().finally(() => clearTimeout(silence));
      if (refusal && performance.now() < refusal.until) notify(refusal.error);
      else notify(frame.timeline.notice || (frame.truncated ? TRUNCATED : ""));
      if (starting) commands.push("play", { playing: true });
      starting = false;
      if (!changed && !frame.timeline.playing) await commands.sleep(IDLE_MS);
      await new Promise(requestAnimationFrame);
    } catch (error) {
      notify(error, true);
      await commands.sleep(RETRY_MS);
    }
  }
}

// The secret is in the fragment, so a new one is another `taut view`.
window.addEventListener("hashchange", () => location.reload());
main().catch(notify);
