// The table of rigs that the tolerance raised in the latest tick, the costliest first.
import type { RaisedRig } from "./api";
import { byId, make, setText } from "./dom";

function methodOf(rig: RaisedRig): string {
  const method = rig.direct ? "direct" : rig.stabilized ? "stabilized" : "iterative";
  return `${method}, ${rig.substeps} sub-steps${rig.at_limit ? ", at its limit" : ""}`;
}

export function showRigs(rigs: RaisedRig[]): void {
  // Once shown it stays, or it would flash with every hit.
  byId("rigs", HTMLElement).hidden &&= rigs.length === 0;
  const table = byId("rig-rows", HTMLTableSectionElement);
  while (table.rows.length > rigs.length) table.deleteRow(-1);
  [...rigs]
    .sort((a, b) => Number(b.work) - Number(a.work))
    .forEach((rig, place) => {
      const texts = [`body ${rig.body}`, methodOf(rig), rig.cause, `${rig.work}`];
      if (place === table.rows.length) table.append(make("tr", ...texts.map(() => make("td"))));
      for (const [column, text] of texts.entries()) setText(table.rows[place].cells[column], text);
    });
}
