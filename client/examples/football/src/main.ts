import { startGame } from "./server.js";

const [port = "8080", ...rest] = process.argv.slice(2);
if (rest.length > 0 || !/^\d+$/.test(port) || Number(port) > 65535) {
  console.error("usage: scripts/football [PORT]");
  process.exit(2);
}
try {
  const { url, ended } = await startGame(Number(port));
  console.log(`Open ${url} in two windows. Ctrl-C ends the match.`);
  await ended;
} catch (error) {
  console.error(`football: ${(error as Error).message}`);
  process.exit(1);
}
