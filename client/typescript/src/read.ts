/** Node.js has its own, in node/read.ts, since its fetch cannot read a file. */
export async function read(url: URL): Promise<BufferSource> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} gave status ${response.status}`);
  return response.arrayBuffer();
}
